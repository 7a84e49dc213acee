// Saves the plan that the user accepted as a decision record.
import { warnOnFailure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { listFolder, readLenient } from "../base/read.ts";
import { masked } from "../base/secrets.ts";
import { count } from "../base/text.ts";
import { journal } from "../knowledge/memory/journal.ts";
import { sessionId } from "../knowledge/memory/session_note.ts";
import { storageOf } from "../knowledge/memory/storage_kinds.ts";
import { saveRecord } from "../knowledge/memory/writer.ts";
import { FOLDERS, PROJECTS, usesVault } from "../knowledge/records/layout.ts";
import { claimProject, listProjects } from "../knowledge/records/project.ts";
import { freeStem, stemOf } from "../knowledge/records/record.ts";
import { refreshVaultIndex } from "../knowledge/records/vault_index.ts";
import { fieldText } from "../markdown/frontmatter.ts";
import { appendSection, parseNote, quote } from "../markdown/sections.ts";
import { outlineOf } from "../plans/outline.ts";
import { type Workspace, writableVault } from "../workspace/workspace.ts";
import type { PlanFile } from "./plan_file.ts";
import type { Panel } from "./receipts.ts";
import { hasFailed, type PanelState } from "./state.ts";
import { withPanelState } from "./with_state.ts";

function outcomeOf(state: PanelState, { rounds, settled }: Panel, isOn: boolean): string {
  const failed = rounds.filter((round) => round.number > settled && hasFailed(round));
  const rows = (lead: string, list: string[]): string[] =>
    list.length
      ? [lead, list.map((row) => `- ${row.replace(/^\|\s*\d*\s*\|?|\|$/g, "").trim()}`).join("\n")]
      : [];
  const verdict = state.is === "passed"
    ? [
      `Passed with ${count(state.round.reviews.length, "review")}.`,
      ...rows("Left open:", state.round.reviews.flatMap(({ warnings }) => warnings)),
    ]
    : state.is === "waived"
    ? ["Waived by the user.", quote(state.reason)]
    : [
      isOn
        ? "Not passed in this form: the plan changed as it was accepted."
        : "The panel is switched off.",
    ];
  return [
    ...verdict,
    ...rows(
      `Failed ${count(failed.length, "round")} before that:`,
      failed.flatMap(({ reviews }) => reviews.flatMap(({ critical }) => critical)),
    ),
  ].join("\n\n");
}

/** The record that already holds this plan, from any day and any project. */
function findMirror({ vault, env }: Workspace, title: string, hash: string): string | undefined {
  const slug = freeStem(title, env.now(), () => false).slice("YYYY-MM-DD".length);
  return listProjects(vault).map((project) => `${PROJECTS}/${project}/${FOLDERS.decision}`)
    .flatMap((folder) =>
      listFolder(`${vault}/${folder}`).filter(({ name }) => name.includes(slug)).map(({ name }) =>
        `${folder}/${name}`
      )
    )
    .find((path) =>
      fieldText(parseNote(readLenient(`${vault}/${path}`, env) ?? ""), "plan_hash") === hash
    );
}

async function mirror(workspace: Workspace, plan: PlanFile, outcome: string): Promise<string> {
  const { env } = workspace;
  const outline = outlineOf(masked(env, plan.text));
  const title = outline.title ?? plan.slug;
  const body = appendSection(outline.body, "Panel", masked(env, outcome)).trim();
  const path = await withLock(writableVault(workspace), async () => {
    const known = findMirror(workspace, title, plan.hash);
    if (known) return known;
    const draft = { title, body, type: "decision", agent: "lead" } as const;
    const project = await claimProject(workspace);
    const id = sessionId(env);
    const log = id && storageOf(workspace).startSession?.(workspace, id, project, {}).path;
    const saved = saveRecord(workspace, project, draft, log, { plan_hash: plan.hash });
    refreshVaultIndex(workspace);
    return saved;
  });
  await journal(workspace, { text: `The user accepted the plan [[${stemOf(path)}]].` });
  return `${workspace.vault}/${path}`;
}

/** Ends the plan's time with the panel, and saves it. Gives the record's path, if there is one. */
export async function acceptPlan(
  workspace: Workspace,
  plan: PlanFile,
): Promise<string | undefined> {
  const { env, config } = workspace;
  const settle = (state: PanelState, panel: Panel): string => {
    const outcome = outcomeOf(state, panel, config.panel.reviews > 0);
    panel.settled = panel.rounds.at(-1)?.number ?? 0;
    panel.retries = 0;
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
