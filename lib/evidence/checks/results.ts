// Each repo's check runs, in the working state. Whoever ran one, it speaks for the code it ran on.
import { isObject } from "../../base/json.ts";
import { changeJson, recordReader } from "../../base/json_state.ts";
import { below } from "../../base/paths.ts";
import { readText } from "../../base/read.ts";
import { isBoolean, isString, listOf, objectWith } from "../../base/shape.ts";
import { writeFile } from "../../base/write.ts";
import type { Snapshot } from "../../ledger/events.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { snapshotCheckouts } from "../checkouts/checkouts.ts";
import { checksFolder, uneditedFile } from "../checkouts/outputs.ts";
import { splitCd } from "./command.ts";
import type { CheckTarget, CheckTask } from "./targets.ts";

const KEPT_RUNS = 200;

/** What a run was for. */
export interface Occasion {
  plan: string;
  step?: string;
  /** The shell line that started it. The person's own terminal gives none. */
  line?: string;
}

export interface CheckRun extends Occasion {
  command: string;
  folder: string;
  /** The path of the place that it speaks for. */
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

function read(path: string): { runs: CheckRun[] } {
  return { runs: recordReader(listOf(isCheckRun))(path).runs ?? [] };
}

/** The latest comes last. */
export function readCheckRuns(workspace: Workspace, repo: string): CheckRun[] {
  return read(runsFile(workspace, repo)).runs;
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

/** What stands for the code of a folder that git does not know, until an edit tool writes there. */
export function folderToken(workspace: Workspace, repo: string): string | undefined {
  return readText(uneditedFile(workspace, repo));
}

/** The code at each place as it is now. */
export function codeAt(workspace: Workspace, places: CheckTarget[]): Promise<Snapshot[]> {
  return Promise.all(places.map(async ({ repo, checkout }) => {
    if (checkout) return (await snapshotCheckouts(workspace, [checkout]))[checkout.key];
    const kept = folderToken(workspace, repo);
    const tree = kept ?? crypto.randomUUID();
    if (!kept) writeFile(uneditedFile(workspace, repo), tree);
    return { tree };
  }));
}

/** Records a run for each of its places. Each list in `codes` has a snapshot for each place. */
export async function recordRun(
  workspace: Workspace,
  occasion: Occasion,
  { command, folder, places }: Omit<CheckTask, "script">,
  passed: boolean,
  codes: Snapshot[][],
): Promise<void> {
  const at = workspace.env.now().toISOString();
  for (const [index, { repo, path }] of places.entries()) {
    const on = codes.flatMap((code) => code[index] ?? []);
    const run: CheckRun = { ...occasion, command, folder, place: path, passed, on, at };
    await changeJson(runsFile(workspace, repo), read, (stored) => {
      stored.runs = [...stored.runs, run].slice(-KEPT_RUNS);
    });
  }
}
