// The text of a plan's commit and pull request. The person's prompts are never part of it.
import { findSecrets } from "../base/secrets.ts";
import { slugify } from "../base/slug.ts";
import { clip, count, fold, oneLine, splitLines } from "../base/text.ts";
import { findReachable } from "../evidence/coverage/coverage.ts";
import type { ListedFile, Review } from "../ledger/events.ts";
import { approvedFiles, listFollowUps, noteHistory, SECOND } from "../ledger/history.ts";
import { textOf, withoutComments } from "../markdown/sections.ts";
import { formatTable } from "../markdown/table.ts";
import { FINAL, stepNumber } from "../plans/notes/files.ts";
import { noteName } from "../plans/state/advice.ts";
import { idsOf, type Plan } from "../plans/state/plan.ts";
import type { PlanState, StepState } from "../plans/state/state.ts";
import { stepTitle } from "./commits.ts";

/** GitHub refuses a description of more than 65,536 characters. */
const LENGTH = 50_000;
const NAMED_FILES = 50;

/** Escapes text so that it cannot open a tag, a comment or a link, or mention anybody. */
function escapeMarkdown(text: string): string {
  return oneLine(text).split(/(`[^`]+`)/).map((piece, at) =>
    at % 2 ? piece : piece.replace(/[\\<[`]/g, "\\$&").replace(/(?<!\w)@[\w/-]+/g, "`$&`")
  ).join("");
}

function code(text: string): string {
  return text.includes("`") ? `\`\` ${oneLine(text)} \`\`` : `\`${oneLine(text)}\``;
}

function goalOf({ master, title }: Plan): string {
  const lines = master.parts.find(({ heading }) => fold(heading) === "goal")?.lines ?? [];
  return textOf(withoutComments(lines)).replace(/^> ?/gm, "") || title;
}

function checksText(review: Review | undefined): string {
  const all = review?.checks?.map(({ command, result }) => `${code(command)} ${result}`) ?? [];
  return [...new Set(all)].join(", ") || "none";
}

function stepRow(plan: Plan, { step, phase, reviews }: StepState): string[] {
  const title = `${stepNumber(step.key)}. ${escapeMarkdown(stepTitle(step))}`;
  const override = phase === "skipped"
    ? "skipped"
    : reviews.approval?.by === "person" && "approved";
  const verdict = override ? `${override} by the user` : `approved in round ${reviews.rounds}`;
  const last = override ? undefined : noteHistory(plan.history, step.key).reviews.at(-1);
  return [title, escapeMarkdown(step.repos.join(", ")), verdict, checksText(last)]
    .map((cell) => cell.replaceAll("|", "\\|"));
}

function finalLines(plan: Plan): string[] {
  const reviews = Map.groupBy(
    noteHistory(plan.history, FINAL).reviews,
    ({ type }) => type === SECOND ? "Second opinion" : "Final review",
  );
  return [...reviews].map(([name, all]) => {
    const last = all.at(-1)!;
    const verdict = {
      approved: "approved",
      changes: "changes requested, and overruled",
      unclear: "no verdict",
    }[last.verdict];
    const rejections = all.filter((each) => each !== last && each.added).length;
    const model = last.model && ` (${escapeMarkdown(last.model)})`;
    const after = rejections ? `, after ${count(rejections, "rejection")}` : "";
    const checks = last.checks ? ` Checks: ${checksText(last)}.` : "";
    return `${name}: ${verdict}${model}${after}.${checks}`;
  });
}

/** Each of the files as the latest approval listed it. A final review lists all that ships. */
function listLatestFiles({ history }: Plan, repos: string[]): ListedFile[] {
  const listed = approvedFiles(history).filter(({ repo }) => repos.includes(repo));
  return [...new Map(listed.map((file) => [file.path, file])).values()];
}

/** The files that no reviewer read as they now are: lockfiles, say, or files the user approved. */
function listUnreadFiles(plan: Plan, repos: string[]): string[] {
  const reviewed = plan.history.reviews.flatMap(({ files }) => files ?? []);
  const read = Map.groupBy(
    reviewed.filter(({ repo, omitted }) => !omitted && repos.includes(repo)),
    ({ path }) => path,
  );
  return listLatestFiles(plan, repos)
    .filter(({ path, before, after }) => !findReachable(before, read.get(path) ?? []).has(after))
    .map(({ path }) => code(path));
}

function listWarnings(plan: Plan, repos: string[]): string[] {
  return listLatestFiles(plan, repos).flatMap(({ path, warnings }) =>
    warnings ? `${code(path)} ${escapeMarkdown(warnings.join(", and "))}` : []
  );
}

function shorten(items: string[]): string[] {
  const more = items.length - NAMED_FILES;
  return more > 0 ? [...items.slice(0, NAMED_FILES), `and ${more} more`] : items;
}

function listOverrides({ history }: Plan): string[] {
  return history.overrides.flatMap((entry) => {
    if (entry.verb === "pause") return [];
    const note = entry.note ? ` on ${noteName({ key: entry.note, id: entry.note })}` : "";
    const detail = escapeMarkdown(`${note}${entry.by ? `, by ${entry.by}` : ""}: ${entry.reason}`);
    return code(entry.verb) + detail.replace(/^\w/, " $&");
  });
}

function listSection(heading: string, items: string[]): string[] {
  return items.length ? [`## ${heading}`, items.map((item) => `- ${item}`).join("\n")] : [];
}

export interface Sibling {
  repos: string[];
  url?: string;
}

export function pullRequestTitle({ title }: Plan): string {
  return clip(oneLine(findSecrets(title).text), 200);
}

export function describePlan(state: PlanState, repos: string[], siblings: Sibling[]): string {
  const { plan } = state;

  // A plan that was given no goal has its title as one.
  const paragraphs = goalOf(plan).split(/\n\s*\n/).filter((each) => each !== plan.title);
  const text = [
    ...paragraphs.map((each) => splitLines(each).map(escapeMarkdown).join("\n")),
    "## Steps",
    formatTable([
      ["Step", "Repo", "Review", "Checks"],
      ...state.steps.map((step) => stepRow(plan, step)),
    ]).join("\n"),
    ...finalLines(plan),
    ...plan.dropped.length
      ? [`Dropped by a revision: ${escapeMarkdown(idsOf(plan.dropped).join(", "))}.`]
      : [],
    ...listSection("Worth a look", shorten(listWarnings(plan, repos))),
    ...listSection("Not read by a reviewer", shorten(listUnreadFiles(plan, repos))),
    ...listSection("Rulings", listOverrides(plan)),
    ...listSection(
      "Follow-ups",
      listFollowUps(plan.history).map((text) => `[ ] ${escapeMarkdown(text)}`),
    ),
    ...listSection(
      "Related pull requests",
      siblings.map(({ repos, url }) =>
        `${escapeMarkdown(repos.join(", "))}: ${url ?? "not opened yet"}`
      ),
    ),
  ].join("\n\n");
  return clip(findSecrets(text).text, LENGTH);
}

/** Replaces vaultgate's part of a description, and keeps the user's text around it. */
export function withDescription(body: string, plan: string, text: string): string {
  const open = `<!-- vaultgate ${slugify(plan)} -->`;
  const close = `<!-- /vaultgate ${slugify(plan)} -->`;
  const own = `${open}\n\n${text}\n\n${close}`;
  const old = splitLines(body).join("\n").trim();
  const from = old.indexOf(open);
  const to = old.lastIndexOf(close);
  return from >= 0 && to > from
    ? old.slice(0, from) + own + old.slice(to + close.length)
    : `${old}\n\n${own}`.trim();
}

export function commitMessage({ plan, steps }: PlanState, repos: string[]): string {
  const own = steps.filter(({ step, phase }) =>
    phase === "approved" && step.repos.some((repo) => repos.includes(repo))
  );
  const title = clip(pullRequestTitle(plan), 72);
  const goal = goalOf(plan);
  return [
    title,
    ...goal === title ? [] : [clip(goal, 2000)],
    ...own.length > 1 ? [own.map(({ step }) => `- ${stepTitle(step)}`).join("\n")] : [],
    `Plan: ${plan.id}\n`,
  ].join("\n\n");
}
