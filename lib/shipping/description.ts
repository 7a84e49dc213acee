// The text of a plan's commit and pull request. The person's prompts are never part of it.
import { findSecrets } from "../base/secrets.ts";
import { slugify } from "../base/slug.ts";
import { clip, count, fold, oneLine, splitLines } from "../base/text.ts";
import { approvedFiles } from "../evidence/coverage/baseline.ts";
import { leadsTo } from "../evidence/coverage/receipted.ts";
import { textOf, withoutComments } from "../markdown/sections.ts";
import { formatTable } from "../markdown/table.ts";
import { noteName } from "../plans/state/advice.ts";
import { FINAL, stepNumber } from "../plans/notes/files.ts";
import { SECOND } from "../plans/state/final_review.ts";
import type { Entry, ListedFile, Review } from "../ledger/events.ts";
import { idsOf, type Plan } from "../plans/state/plan.ts";
import { followUpsOf } from "../plans/notes/remarks.ts";
import type { PlanState, StepState } from "../plans/state/state.ts";
import { stepTitle } from "./commits.ts";

/** GitHub refuses a description of more than 65,536 characters. */
const LENGTH = 50_000;
const NAMED_FILES = 50;

/** Text that can open no tag, comment or link, and mention nobody. */
function plain(text: string): string {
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

function reviewsOn({ ledger }: Plan, note: string): Review[] {
  return ledger.filter((entry) => entry.kind === "review").filter((entry) => entry.note === note);
}

function checksText(review: Review | undefined): string {
  const all = review?.checks?.map(({ command, result }) => `${code(command)} ${result}`) ?? [];
  return [...new Set(all)].join(", ") || "none";
}

function stepRow(plan: Plan, { step, phase, reviews }: StepState): string[] {
  const byPerson = reviews.approval?.by === "person";
  const verdict = phase === "skipped"
    ? "skipped by the user"
    : byPerson
    ? "approved by the user"
    : `approved in round ${reviews.rounds}`;
  const last = phase === "skipped" || byPerson ? undefined : reviewsOn(plan, step.key).at(-1);
  return [
    `${stepNumber(step.key)}. ${plain(stepTitle(step))}`,
    plain(step.repos.join(", ")),
    verdict,
    checksText(last),
  ]
    .map((cell) => cell.replaceAll("|", "\\|"));
}

function finalLines(plan: Plan): string[] {
  const reviews = Map.groupBy(
    reviewsOn(plan, FINAL),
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
    return `${name}: ${verdict}${last.model && ` (${plain(last.model)})`}${
      rejections ? `, after ${count(rejections, "rejection")}` : ""
    }.` +
      (last.checks ? ` Checks: ${checksText(last)}.` : "");
  });
}

/** The files whose present content was not put before any reviewer, by hunks that lead to it. */
function unshownFiles({ ledger }: Plan, repos: string[]): string[] {
  const listed = (entries: Entry[]): ListedFile[] =>
    approvedFiles(entries).filter(({ repo }) => repos.includes(repo));
  const shown = Map.groupBy(
    listed(ledger.filter(({ kind }) => kind === "review")).filter(({ omitted }) => !omitted),
    ({ path }) => path,
  );
  const last = new Map(listed(ledger).map((file) => [file.path, file]));
  return [...last.values()].filter((file) => !leadsTo(file, shown.get(file.path) ?? [])).map((
    { path },
  ) => path);
}

function rulings({ ledger }: Plan): string[] {
  return ledger.flatMap((entry) => {
    if (entry.kind !== "override" || entry.verb === "pause") return [];
    const note = entry.note ? ` on ${noteName({ key: entry.note, id: entry.note })}` : "";
    return `${code(entry.verb)}${
      plain(`${note}${entry.by ? `, by ${entry.by}` : ""}: ${entry.reason}`).replace(/^\w/, " $&")
    }`;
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
  const unshown = unshownFiles(plan, repos);
  const more = unshown.length - NAMED_FILES;
  const text = [
    // A plan that was given no goal has its title as one.
    ...goalOf(plan).split(/\n\s*\n/).filter((paragraph) => paragraph !== plan.title).map((
      paragraph,
    ) => splitLines(paragraph).map(plain).join("\n")),
    "## Steps",
    formatTable([
      ["Step", "Repo", "Review", "Checks"],
      ...state.steps.map((step) => stepRow(plan, step)),
    ]).join("\n"),
    ...finalLines(plan),
    ...plan.dropped.length
      ? [`Dropped by a revision: ${plain(idsOf(plan.dropped).join(", "))}.`]
      : [],
    ...listSection("Not shown to a reviewer", [
      ...unshown.slice(0, NAMED_FILES).map(code),
      ...more > 0 ? [`and ${more} more`] : [],
    ]),
    ...listSection("Rulings", rulings(plan)),
    ...listSection("Follow-ups", followUpsOf(plan.ledger).map((text) => `[ ] ${plain(text)}`)),
    ...listSection(
      "Related pull requests",
      siblings.map(({ repos, url }) => `${plain(repos.join(", "))}: ${url ?? "not opened yet"}`),
    ),
  ].join("\n\n");
  return clip(findSecrets(text).text, LENGTH);
}

/** The person's own text around vaultgate's part of a description stays. */
export function withDescription(body: string, plan: string, text: string): string {
  const [open, close] = ["", "/"].map((end) => `<!-- ${end}vaultgate ${slugify(plan)} -->`);
  const own = `${open}\n\n${text}\n\n${close}`;
  const old = splitLines(body).join("\n").trim();
  const [from, to] = [old.indexOf(open), old.lastIndexOf(close)];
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
