// The description of a plan's pull request. The person's prompts are never part of it.
import { digest } from "../base/digest.ts";
import { findSecrets } from "../base/secrets.ts";
import { slugify } from "../base/slug.ts";
import { clip, count, oneLine, splitLines } from "../base/text.ts";
import { hideValues } from "../base/variables.ts";
import { readRequestTemplate } from "../evidence/checkouts/request_template.ts";
import type { NoteFacts, Override, Review } from "../ledger/events.ts";
import { approvedFiles, listFollowUps, noteHistory, SECOND } from "../ledger/history.ts";
import { formatTable, withColumnIf } from "../markdown/table.ts";
import { FINAL, MASTER, stepNumber } from "../plans/notes/files.ts";
import { noteName } from "../plans/state/advice.ts";
import { idsOf, type Plan, planRepos } from "../plans/state/plan.ts";
import type { PlanState, StepState } from "../plans/state/state.ts";
import { withoutLocalPaths } from "../plans/store/worktree_paths.ts";
import type { Delivery, Shipment } from "./delivery.ts";
import { goalOf, stepTitle } from "./messages.ts";
import { publicLine, publicMarkdown } from "./public_text.ts";

/** GitHub refuses a description of more than 65,536 characters. */
const LENGTH = 50_000;
const NAMED_FILES = 50;
const FOLD = "<details>\n<summary>Reviewed with vaultgate";

function code(text: string): string {
  return text.includes("`") ? `\`\` ${oneLine(text)} \`\`` : `\`${oneLine(text)}\``;
}

function checksText(review: Review | undefined, repos: string[]): string {
  const own = review?.checks?.filter(({ repo }) => repos.includes(repo)) ?? [];
  const all = own.map(({ command, result }) => `${code(hideValues(command))} ${result}`);
  return [...new Set(all)].join(", ") || "none";
}

function stepRow(plan: Plan, { step, phase, reviews }: StepState, repos: string[]): string[] {
  const title = `${stepNumber(step.key)}. ${publicLine(stepTitle(step))}`;
  const override = phase === "skipped"
    ? "skipped"
    : reviews.approval?.by === "person" && "approved";
  const verdict = override ? `${override} by the user` : `approved in round ${reviews.rounds}`;
  const last = override ? undefined : noteHistory(plan.history, step.key).reviews.at(-1);
  return [title, publicLine(step.repos.join(", ")), verdict, checksText(last, repos)]
    .map((cell) => cell.replaceAll("|", "\\|"));
}

function finalLines(plan: Plan, repos: string[]): string[] {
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
    const model = last.model && ` (${publicLine(last.model)})`;
    const after = rejections ? `, after ${count(rejections, "rejection")}` : "";
    const checks = last.checks ? ` Checks: ${checksText(last, repos)}.` : "";
    return `${name}: ${verdict}${model}${after}.${checks}`;
  });
}

/** What the packets pointed out in each file that ships, as of its latest approval. */
function listWarnings({ plan, repos, approved }: Delivery): string[] {
  const listed = approvedFiles(plan.history)
    .filter(({ repo, path }) => repos.includes(repo) && approved.has(path));
  return [...new Map(listed.map(({ path, warnings }) => [path, warnings]))].flatMap(
    ([path, warnings]) => warnings ? `${code(path)} ${publicLine(warnings.join(", and "))}` : [],
  );
}

function shorten(items: string[]): string[] {
  const more = items.length - NAMED_FILES;
  return more > 0 ? [...items.slice(0, NAMED_FILES), `and ${more} more`] : items;
}

function listOverrides(overrides: (Override & NoteFacts)[]): string[] {
  return overrides.flatMap((entry) => {
    if (entry.verb === "pause") return [];
    const note = entry.note ? ` on ${noteName({ key: entry.note, id: entry.note })}` : "";
    const detail = publicLine(`${note}${entry.by ? `, by ${entry.by}` : ""}: ${entry.reason}`);
    return code(entry.verb) + detail.replace(/^\w/, " $&");
  });
}

function listSection(heading: string, items: string[]): string[] {
  return items.length ? [`## ${heading}`, items.map((item) => `- ${item}`).join("\n")] : [];
}

/** What changed and why: in the last reviewer's words, else as the goal above the repo's template. */
function summarize({ plan, repos, workTree }: Delivery): string[] {
  const last = plan.history.reviews.findLast(({ descriptions }) => descriptions);
  const written = new Map(Object.entries(last?.descriptions ?? {}));
  // One that names no repo may tell of the others, to readers who have no access to them.
  const isWhole = planRepos(plan).every((repo) => repos.includes(repo));
  const own = repos.flatMap((repo) => written.get(repo) ?? []).join("\n\n") ||
    isWhole && written.get("");
  if (own) return [publicMarkdown(own)];
  // A plan that was given no goal has its title as one.
  const goal = goalOf(plan).split(/\n\s*\n/).filter((each) => each !== plan.title);
  const paragraphs = goal.map((each) => splitLines(each).map(publicLine).join("\n"));
  const template = readRequestTemplate(workTree);
  return template ? [...paragraphs, template] : paragraphs;
}

/**
 * The evidence, folded. The line that stays in view counts what a person should open it for. It
 * leaves out the steps of other repos, since the readers of this one may have no access to those.
 */
function foldEvidence({ plan, steps: all }: PlanState, delivery: Delivery): string {
  const { repos, unread } = delivery;
  const steps = all.filter(({ step }) => step.repos.some((repo) => repos.includes(repo)));
  const others = new Set(all.filter((each) => !steps.includes(each)).map(({ step }) => step.key));
  const isOwn = ({ note = "" }: { note?: string }): boolean => !others.has(note);
  const reviews = plan.history.reviews.filter((each) =>
    isOwn(each) && (!others.size || ![MASTER, FINAL].includes(each.note))
  );
  const warnings = listWarnings(delivery);
  const overrides = listOverrides(plan.history.overrides.filter(isOwn));
  const followUps = listFollowUps({ reviews }).map((text) => `[ ] ${publicLine(text)}`);
  const counts = [
    count(steps.length, "step"),
    warnings.length && `${count(warnings.length, "file")} worth a look`,
    unread.length && `${count(unread.length, "file")} not read`,
    overrides.length && count(overrides.length, "ruling"),
    followUps.length && count(followUps.length, "follow-up"),
  ];
  const evidence = [
    "## Steps",
    formatTable(withColumnIf(plan.namesRepos, 1, [
      ["Step", "Repo", "Review", "Checks"],
      ...steps.map((step) => stepRow(plan, step, repos)),
    ])).join("\n"),
    ...finalLines(plan, repos),
    ...plan.dropped.length && !others.size
      ? [`Dropped by a revision: ${publicLine(idsOf(plan.dropped).join(", "))}.`]
      : [],
    ...listSection("Worth a look", shorten(warnings)),
    ...listSection("Not read by a reviewer", shorten(unread.map(code))),
    ...listSection("Rulings", overrides),
    ...listSection("Follow-ups", followUps),
  ].join("\n\n");
  const heading = `${FOLD}: ${counts.filter(Boolean).join(", ")}</summary>`;
  return `${heading}\n\n${clip(evidence, LENGTH / 2)}\n\n</details>`;
}

/** `all` has the plan's shipment in each repo, with the addresses that are known so far. */
export function describePlan(state: PlanState, delivery: Delivery, all: Shipment[]): string {
  const { closes, unconfirmed } = delivery.shipment;
  const related = all.filter((other) => other !== delivery.shipment)
    .map(({ repos, url }) => `${publicLine(repos.join(", "))}: ${url ?? "not opened yet"}`);
  const parts = [
    clip(summarize(delivery).join("\n\n"), LENGTH / 2),
    foldEvidence(state, delivery),
    ...closes ? [`Closes ${closes}`] : [],
    ...unconfirmed ? [`**Not confirmed on a clean checkout:** ${publicLine(unconfirmed)}`] : [],
    ...listSection("Related pull requests", related),
  ];
  return findSecrets(withoutLocalPaths(delivery.workspace, parts.join("\n\n").trim())).text;
}

/** A description's summary, and all from the evidence on. */
function splitAtEvidence(text: string): [string, string] {
  const at = Math.max(0, text.lastIndexOf(FOLD));
  return [text.slice(0, at).trim(), text.slice(at)];
}

/**
 * Replaces vaultgate's part of a description. It keeps the text around that part, and a summary that
 * a person has edited or ticked, which it tells by the hash of the one that it wrote.
 */
export async function withDescription(body: string, plan: string, text: string): Promise<string> {
  const open = `<!-- vaultgate ${slugify(plan)} -->`;
  const close = `<!-- /vaultgate ${slugify(plan)} -->`;
  const old = splitLines(body).join("\n").trim();
  const from = old.indexOf(open);
  const to = old.lastIndexOf(close);
  const isMarked = from >= 0 && to > from;
  const [present, rest] = splitAtEvidence(isMarked ? old.slice(from + open.length, to) : "");
  const [summary, evidence] = splitAtEvidence(splitLines(text).join("\n"));
  const written = /<!-- summary (\w+) -->/.exec(rest)?.[1];
  const isEdited = written !== undefined && written !== await digest(present);
  const hash = `<!-- summary ${isEdited ? written : await digest(summary)} -->`;
  const parts = [open, isEdited ? present : summary, evidence, hash, close];
  const own = parts.filter(Boolean).join("\n\n");
  return isMarked
    ? old.slice(0, from) + own + old.slice(to + close.length)
    : `${old}\n\n${own}`.trim();
}
