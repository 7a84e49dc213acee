// Saves the plan that the user accepted as a decision record.
import { basename } from "@std/path/posix/basename";
import { warnOnFailure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { entryNames, readLenient } from "../base/read.ts";
import { maskCredentials } from "../base/secrets.ts";
import { count } from "../base/text.ts";
import { journal } from "../knowledge/memory/journal.ts";
import { sessionId } from "../knowledge/memory/session_note.ts";
import { startSession } from "../knowledge/memory/storage.ts";
import { saveRecord } from "../knowledge/memory/writer.ts";
import { typeFolder, usesVault } from "../knowledge/records/layout.ts";
import { claimProject, listProjects } from "../knowledge/records/project.ts";
import { type Draft, freeStem, stemOf } from "../knowledge/records/record.ts";
import { refreshVaultIndex } from "../knowledge/records/vault_index.ts";
import { fieldText } from "../markdown/frontmatter.ts";
import { appendSection, parseNote, quote } from "../markdown/sections.ts";
import { outlineOf } from "../plans/import/outline.ts";
import { personOf } from "../workspace/person.ts";
import { type Workspace, writableVault } from "../workspace/workspace.ts";
import type { PlanFile } from "./plan_file.ts";
import type { Panel } from "./receipts.ts";
import { rowList } from "./review.ts";
import { failedRounds, type PanelState } from "./state.ts";
import { withPanelState } from "./with_state.ts";

function outcomeOf(state: PanelState, panel: Panel, isOn: boolean): string {
  const failed = failedRounds(panel);
  const rows = (lead: string, list: string[]): string[] =>
    list.length ? [lead, rowList(list).join("\n")] : [];
  const verdict = (): string[] => {
    if (state.is === "waived") return ["Waived by the user.", quote(state.reason)];
    if (state.is === "passed") {
      const { reviews } = state.round;
      const open = rows("Left open:", reviews.flatMap(({ warnings }) => warnings));
      return [`Passed with ${count(reviews.length, "review")}.`, ...open];
    }
    if (!isOn) return ["The panel is switched off."];
    return ["Not passed in this form: the plan changed as it was accepted."];
  };
  const critical = failed.flatMap(({ reviews }) => reviews.flatMap((each) => each.critical));
  const history = rows(`Failed ${count(failed.length, "round")} before that:`, critical);
  return [...verdict(), ...history].join("\n\n");
}

/** The record that already holds this plan, from any day and any project. */
function findMirror({ vault, env }: Workspace, title: string, hash: string): string | undefined {
  const slug = freeStem(title, env.now(), () => false).slice("YYYY-MM-DD".length);
  return listProjects(vault).map((project) => typeFolder(project, "decision"))
    .flatMap((folder) => entryNames(`${vault}/${folder}`).map((name) => `${folder}/${name}`))
    // A writer that was killed may have left its temporary file.
    .filter((path) => basename(path).includes(slug) && path.endsWith(".md"))
    .find((path) =>
      fieldText(parseNote(readLenient(`${vault}/${path}`, env) ?? ""), "plan_hash") === hash
    );
}

async function mirror(workspace: Workspace, plan: PlanFile, outcome: string): Promise<string> {
  const { env } = workspace;
  const outline = outlineOf(maskCredentials(env, plan.text));
  const title = outline.title ?? plan.slug;
  const body = appendSection(outline.body, "Panel", maskCredentials(env, outcome)).trim();
  const path = await withLock(writableVault(workspace), async () => {
    const known = findMirror(workspace, title, plan.hash);
    if (known) return known;
    const fields = { plan_hash: plan.hash };
    const draft: Draft = { title, body, type: "decision", agent: "lead", fields };
    const project = await claimProject(workspace);
    const id = sessionId(env);
    const log = id && (await startSession(workspace, id, project, draft)).path;
    const saved = saveRecord(
      workspace,
      project,
      { ...draft, author: await personOf(workspace) },
      log,
    );
    refreshVaultIndex(workspace);
    return saved;
  });
  await journal(workspace, { text: `The user accepted the plan [[${stemOf(path)}]].` });
  return `${workspace.vault}/${path}`;
}

/** Closes the plan's panel rounds, and saves the plan. Gives the record's path, if there is one. */
export async function acceptPlan(
  workspace: Workspace,
  plan: PlanFile,
): Promise<string | undefined> {
  const { env, config } = workspace;
  const settle = (state: PanelState, panel: Panel): string => {
    const outcome = outcomeOf(state, panel, config.panel.reviews > 0);
    panel.settled = panel.rounds.at(-1)?.number ?? 0;
    panel.retries = 0;
    panel.proposed = { plan: plan.hash, session: env.session };
    panel.retried = panel.waiver = panel.path = undefined;
    return outcome;
  };
  const outcome = await warnOnFailure(
    env,
    "Cannot read the panel's outcome.",
    () => withPanelState(workspace, plan, settle),
  );
  if (!usesVault(workspace)) return;
  const lead = `The accepted plan is only in "${plan.path}".`;
  return await warnOnFailure(env, lead, () => mirror(workspace, plan, outcome ?? "Unknown."));
}
