// PostToolUse on ExitPlanMode: the plan that the user accepted becomes a decision record.
import { asText, type Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { shellQuote } from "../claude/shell.ts";
import { journal } from "../memory/journal.ts";
import { FOLDERS, PROJECTS, usesVault } from "../memory/layout.ts";
import { claimProject, listProjects } from "../memory/project.ts";
import { freeStem, stemOf } from "../memory/record.ts";
import { linkingNote } from "../memory/session_log.ts";
import { sessionId } from "../memory/session_note.ts";
import { refreshVaultIndex } from "../memory/vault_index.ts";
import { saveRecord } from "../memory/writer.ts";
import { outlineOf } from "../plans/outline.ts";
import { changeSession } from "../plans/session.ts";
import { despiteAsync } from "../vault/failure.ts";
import { fieldText } from "../vault/fields.ts";
import { withLock } from "../vault/lock.ts";
import { listFolder, readLenient } from "../vault/read.ts";
import { masked } from "../vault/secrets.ts";
import { appendSection, parseNote, quote } from "../vault/sections.ts";
import { count } from "../vault/text.ts";
import { type Workspace, writableVault } from "../vault/workspace.ts";
import { consult } from "./consult.ts";
import { type PlanFile, planFile } from "./plan_file.ts";
import type { Panel } from "./receipts.ts";
import { hasFailed, type PanelStanding } from "./standing.ts";

function outcomeOf(standing: PanelStanding, { rounds, settled }: Panel, isOn: boolean): string {
  const failed = rounds.filter((round) => round.number > settled && hasFailed(round));
  const rows = (lead: string, list: string[]): string[] =>
    list.length
      ? [lead, list.map((row) => `- ${row.replace(/^\|\s*\d*\s*\|?|\|$/g, "").trim()}`).join("\n")]
      : [];
  const verdict = standing.is === "passed"
    ? [
      `Passed with ${count(standing.round.reviews.length, "review")}.`,
      ...rows("Left open:", standing.round.reviews.flatMap(({ warnings }) => warnings)),
    ]
    : standing.is === "waived"
    ? ["Waived by the user.", quote(standing.reason)]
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
    const log = await linkingNote(workspace, sessionId(env), project);
    const saved = saveRecord(workspace, project, draft, log, { plan_hash: plan.hash });
    refreshVaultIndex(workspace);
    return saved;
  });
  await journal(workspace, { text: `The user accepted the plan [[${stemOf(path)}]].` });
  return `${workspace.vault}/${path}`;
}

export async function planAccepted(workspace: Workspace, payload: Payload): Promise<Reply> {
  const { env, config } = workspace;
  const [text, path] = [asText(payload.tool_response.plan), asText(payload.tool_response.filePath)];
  if (!text.trim()) return {};
  const plan = await planFile(path, text);
  const outcome = await despiteAsync(
    env,
    "Cannot read the panel's outcome.",
    () =>
      consult(workspace, plan, (standing, panel) => {
        const said = outcomeOf(standing, panel, config.panel.reviews > 0);
        Object.assign(panel, {
          settled: panel.rounds.at(-1)?.number ?? 0,
          retries: 0,
          retried: undefined,
          waiver: undefined,
          path: undefined,
        });
        return said;
      }),
  );
  const saved = usesVault(workspace)
    ? await despiteAsync(
      env,
      `The accepted plan is only in "${path}".`,
      () => mirror(workspace, plan, outcome ?? "Unknown."),
    )
    : undefined;
  await changeSession(workspace, payload.session_id, (session) => session.planFile = undefined);
  return {
    context:
      `vaultgate: ${
        saved ? `the accepted plan is saved as ${saved}. ` : ""
      }Unless it is a single small change, start the gated loop from it: ` +
      `\`vaultgate plan:new FEATURE/TASK --from ${
        shellQuote(path || saved || "FILE")
      }\`. Add --step flags if its numbered steps are not the units to review.`,
  };
}
