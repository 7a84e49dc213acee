// What the top of a plan's notes, and the board, say about its state.
import { clip, inline } from "../base/text.ts";
import type { Committed, Entry, Override } from "../ledger/events.ts";
import { type Approval, type History, type NoteHistory, noteHistory } from "../ledger/history.ts";
import { codeSpan, noteLink } from "../markdown/links.ts";
import { cellText, withColumnIf } from "../markdown/table.ts";
import { FINAL, MASTER, planFolder } from "../plans/notes/files.ts";
import { noteName } from "../plans/state/advice.ts";
import { fileOf, idsOf, type Plan, type Step } from "../plans/state/plan.ts";
import { masterPhase, type PlanState } from "../plans/state/state.ts";

const SHOWN_FILES = 40;

/** A link to the master plan, or to another note of the plan. */
export function planLink(id: string, label: string, note = MASTER): string {
  return noteLink(`${planFolder(id)}/${note}`, label);
}

/** Who made the plan, if git knew their name. */
export function makerOf({ history }: Plan): string | undefined {
  return history.bases[0]?.by;
}

export function progressOf({ steps, left }: PlanState): string {
  return `${steps.length - left.length} of ${steps.length}`;
}

/** The plan's state and progress in one sentence. */
export function stateSentence(state: PlanState): string {
  const { phase, paused, plan } = state;
  const maker = makerOf(plan);
  return [
    `**${phase}**${paused ? " (paused)" : ""}, ${progressOf(state)} done.`,
    maker && `Made by ${inline(maker)}.`,
    plan.dropped.length && `Dropped: ${inline(idsOf(plan.dropped).join(", "))}.`,
  ].filter(Boolean).join(" ");
}

/** The steps as they now are, with those that a revision or a final review added. */
export function stepsTable({ plan, steps }: PlanState): string[] {
  const rows = steps.map(({ step, phase, reviews: { rounds, limit } }) => [
    ...[planLink(plan.id, step.id, step.id), step.repos.join(", ")].map(cellText),
    phase,
    `${rounds}/${limit}`,
  ]);
  const header = [["Step", "Repos", "State", "Rounds"], Array(4).fill("---")];
  return withColumnIf(plan.namesRepos, 1, rows.length ? [...header, ...rows] : [])
    .map((cells) => `| ${cells.join(" | ")} |`);
}

/** The steps that the master plan does not list with a status, such as those that a review added. */
function unlistedSteps({ plan, steps }: PlanState): string[] {
  return steps.filter(({ step }) => !step.listed.status).map(({ step, phase }) =>
    `- ${planLink(plan.id, step.id, step.id)}: ${phase}`
  );
}

function inRepos(namesRepos: boolean, repos: string[]): string {
  return namesRepos ? ` in ${inline(repos.join(", "))}` : "";
}

function overrideLine(plan: Plan, { verb, note, by, at }: Override & Entry): string {
  const on = note ? ` on ${inline(noteName({ key: note, id: fileOf(plan, note).id }))}` : "";
  return `- Ruling: \`${verb}\`${on}, by ${inline(by ?? "the user")}, ${at.slice(0, 10)}`;
}

function commitLine({ namesRepos }: Plan, { repo, branch, commit }: Committed): string {
  const place = codeSpan(branch) + inRepos(namesRepos, [repo]);
  return `- Commit: ${codeSpan(commit.slice(0, 10))} on ${place}`;
}

export function pullRequestLines({ pullRequests }: History): string[] {
  return [...pullRequests.values()].map(({ repos, url, state, at }) => {
    const place = inRepos(pullRequests.size > 1, repos);
    return `- Pull request: <${encodeURI(url)}>${place}, ${state} on ${at.slice(0, 10)}`;
  });
}

function paragraphs(...blocks: string[][]): string {
  return blocks.map((lines) => lines.join("\n")).filter(Boolean).join("\n\n");
}

export function masterState(state: PlanState): string {
  const { plan } = state;
  const final = noteHistory(plan.history, FINAL).reviews.at(-1);
  const revisions = plan.master.parts.filter(({ kind }) => kind === "revision").length;
  const verdicts = { approved: "approved", changes: "changes-requested", unclear: "unclear" };
  return paragraphs([`State: ${stateSentence(state)}`], [
    ...unlistedSteps(state),
    `- Plan review: ${masterPhase(state)}${revisions ? `, as of revision ${revisions}` : ""}`,
    ...final ? [`- Last final review: ${verdicts[final.verdict]}, ${final.at.slice(0, 10)}`] : [],
    ...plan.history.overrides.map((override) => overrideLine(plan, override)),
    ...plan.history.commits.map((each) => commitLine(plan, each)),
    ...pullRequestLines(plan.history),
  ]);
}

function fileLines({ namesRepos }: Plan, approvals: Approval[]): string[] {
  const listed = approvals.flatMap(({ files }) => files ?? []);
  const names = [...new Set(listed.map(({ repo, path }) => namesRepos ? `${repo}:${path}` : path))];
  const lines = names.slice(0, SHOWN_FILES).map((name) => `  - ${codeSpan(name)}`);
  if (names.length > SHOWN_FILES) lines.push(`  - ${names.length - SHOWN_FILES} more`);
  return lines.length ? ["- Approved files:", ...lines] : [];
}

function checkLines({ namesRepos }: Plan, { reviews }: NoteHistory): string[] {
  const checks = reviews.at(-1)?.checks ?? [];
  return checks.map(({ repo, command, result }) =>
    `- Check: ${codeSpan(clip(command, 200))}${
      inRepos(namesRepos, [repo])
    }, ${result} at the last review`
  );
}

/** `phase` is the step's, or `dropped`. */
export function stepState(plan: Plan, { key }: Step, phase: string): string {
  const { history } = plan;
  const isOwn = ({ note }: { note?: string }): boolean => note === key;
  return paragraphs([`State: **${phase}**. A step of ${planLink(plan.id, plan.title)}.`], [
    ...fileLines(plan, history.approvals.filter(isOwn)),
    ...checkLines(plan, noteHistory(history, key)),
    ...history.commits.filter(({ steps }) => steps.includes(key)).map((each) =>
      commitLine(plan, each)
    ),
    ...history.overrides.filter(isOwn).map((override) => overrideLine(plan, override)),
  ]);
}
