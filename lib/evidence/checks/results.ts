// Stores each repo's check runs. A result counts for the code that it ran on, whoever ran it.
import { isBoolean, isObject, isString, listOf, objectWith } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { below } from "../../base/paths.ts";
import { readText } from "../../base/read.ts";
import { writeFile } from "../../base/write.ts";
import type { Snapshot } from "../../ledger/events.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { checksFolder, uneditedFile } from "../checkouts/outputs.ts";
import { snapshotCheckout } from "../checkouts/snapshots.ts";
import { splitCd } from "./command.ts";
import type { CheckTarget, CheckTask } from "./targets.ts";

const KEPT_RUNS = 200;

/** The plan and step that a check was run for. */
export interface Occasion {
  plan: string;
  step?: string;
  /** The shell line that started the run. It is absent for a run in the user's own terminal. */
  line?: string;
}

export interface CheckRun extends Occasion {
  command: string;
  folder: string;
  /** The path of the target that the result counts for. */
  place: string;
  passed: boolean;
  /** The code that the result holds for. A check that rewrites files can have two. */
  on: Snapshot[];
  at: string;
}

function runsFile(workspace: Workspace, repo: string): string {
  return `${checksFolder(workspace)}/runs/${encodeURIComponent(repo)}.json`;
}

const isCheckRun = objectWith<CheckRun>({
  command: isString,
  folder: isString,
  place: isString,
  passed: isBoolean,
  on: listOf(isObject),
  at: isString,
});

const readRuns = recordReader(listOf(isCheckRun));

/** The repo's check runs, oldest first. */
export function readCheckRuns(workspace: Workspace, repo: string): CheckRun[] {
  return readRuns(runsFile(workspace, repo)).runs ?? [];
}

/** The folder below the repo's top in which the check last passed, as in a monorepo's package. */
export function packageFolder(
  workspace: Workspace,
  plan: string,
  command: string,
  { repo, path }: CheckTarget,
): string | undefined {
  const last = readCheckRuns(workspace, repo).findLast((run) =>
    run.passed && run.plan === plan && run.command === command && run.place === path
  );
  return last && below(path, last.folder) && !splitCd(command).dir ? last.folder : undefined;
}

/** A random stand-in for the tree id of a folder without git. An edit there invalidates it. */
export function readFolderToken(workspace: Workspace, repo: string): string | undefined {
  return readText(uneditedFile(workspace, repo));
}

/** Snapshots each target. */
export function codeAt(workspace: Workspace, targets: CheckTarget[]): Promise<Snapshot[]> {
  return Promise.all(targets.map(async ({ repo, checkout }) => {
    if (checkout) return await snapshotCheckout(workspace, checkout);
    const kept = readFolderToken(workspace, repo);
    const tree = kept ?? crypto.randomUUID();
    if (!kept) writeFile(uneditedFile(workspace, repo), tree);
    return { tree };
  }));
}

/** Records a run for each of its targets. Each list in `snapshots` has one for each target. */
export async function recordRun(
  workspace: Workspace,
  occasion: Occasion,
  { command, folder, places: targets }: Omit<CheckTask, "script">,
  passed: boolean,
  snapshots: Snapshot[][],
): Promise<void> {
  const at = workspace.env.now().toISOString();
  for (const [index, { repo, path }] of targets.entries()) {
    const on = snapshots.flatMap((code) => code[index] ?? []);
    const run: CheckRun = { ...occasion, command, folder, place: path, passed, on, at };
    await changeJson(runsFile(workspace, repo), readRuns, (stored) => {
      stored.runs = [...stored.runs ?? [], run].slice(-KEPT_RUNS);
    });
  }
}
