// The review packet: the evidence about a step, in a bounded number of characters.
import { Failure } from "../base/errors.ts";
import { clip, count, normalized, someOf } from "../base/text.ts";
import { writeFile } from "../base/write.ts";
import { cites } from "../knowledge/anchors/citations.ts";
import { reliancesOn } from "../knowledge/anchors/contracts.ts";
import type { Trees } from "../plans/ledger.ts";
import { findStep, type Plan, type Step } from "../plans/plan.ts";
import type { PlanState, StepState } from "../plans/state.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { compare, type Comparison } from "./compare.ts";
import { type Contracts, diffFiles } from "./diff_files.ts";
import { planSites, planTrees, sinceApproval } from "./drift.ts";
import { excerpt, rankedPieces, wholeDiff } from "./excerpt.ts";
import { checkResultFor, checkText } from "./observed.ts";
import { outsideWritesText, remainingOutsideWrites } from "./outside_writes.ts";
import type { DiffFile } from "./risk.ts";

/** The shares of the budget for the list of files, and of what is then left for a retry's changes. */
const LIST_SHARE = 0.3;
const RETRY_SHARE = 0.6;

export interface Packet {
  text: string;
  files: string[];
  /** Whether it holds the whole diff. */
  whole: boolean;
  /** The path of the full diff, when it does not. */
  full?: string;
}

/** A line for each file. When they do not all fit, the riskiest are kept. */
function fileList(files: DiffFile[], repos: string[], room: number): string[] {
  const lineOf = ({ name, kind, hunks, mentioned }: DiffFile): string => {
    const [added, removed] = [/^\+/gm, /^-/gm].map((sign) =>
      hunks.reduce((sum, hunk) => sum + (hunk.match(sign)?.length ?? 0), 0)
    );
    const outside = !repos.some((repo) => name.startsWith(`${repo}:`));
    return `- ${name} (${kind}, +${added} -${removed})${mentioned ? "" : " NOT IN THE LOG"}${
      outside ? " OUTSIDE THE STEP'S REPOS" : ""
    }`;
  };
  if (files.map(lineOf).join("\n").length <= room) return files.map(lineOf);
  const ranked = [...new Set([...rankedPieces(files).map(({ file }) => file), ...files])];
  let left = room - 80;
  const lines = ranked.map(lineOf).filter((line) => (left -= line.length + 1) >= 0);
  const unlogged = ranked.slice(lines.length).filter(({ mentioned }) => !mentioned).length;
  return [
    ...lines,
    `- ${
      count(files.length - lines.length, "more file")
    }, ${unlogged} of them not in the log. The full diff has them.`,
  ];
}

function siteNotes(step: Step, comparisons: Comparison[]): string[] {
  const blind = step.repos.filter((repo) => !comparisons.some(({ site }) => site.repo === repo));
  return [
    ...blind.map((repo) =>
      `${repo} is not a git repo, so there is no diff. Review it from the log and its files.`
    ),
    ...comparisons.flatMap(({ site, changes, excused, approximate }) => [
      ...changes.length && site.key !== site.repo
        ? [`The executor worked in the worktree ${site.path}`]
        : [],
      ...excused
        ? [
          `${
            count(excused, "file")
          } in ${site.repo} changed only by pulled or approved commits, and ${
            excused > 1 ? "are" : "is"
          } left out.`,
        ]
        : [],
      ...approximate
        ? [`There is no earlier snapshot of ${site.repo}, so this diff also has earlier work.`]
        : [],
    ]),
  ];
}

/** What changed since the step was last rejected, if it was. */
async function sinceRejection(
  workspace: Workspace,
  plan: Plan,
  { step, reviews }: StepState,
  now: Trees,
): Promise<Comparison[] | undefined> {
  const last = plan.ledger.filter((entry) => entry.kind === "review").findLast(({ note }) =>
    note === step.key
  );
  if (!reviews.rejected || !last?.trees) return;
  const sites = planSites(workspace, plan).filter(({ key }) => last.trees![key] && now[key]);
  return await Promise.all(
    sites.map((site) =>
      compare(
        workspace,
        plan,
        site,
        [{ ...last.trees![site.key], at: last.at }, now[site.key]],
        false,
      )
    ),
  );
}

export async function reviewPacket(
  workspace: Workspace,
  plan: Plan,
  target: StepState,
  now: Trees,
): Promise<Packet> {
  const { step } = target;
  const { budget } = workspace.config.packet;
  const comparisons = await sinceApproval(workspace, plan, now, false);
  const reliances = reliancesOn(workspace, comparisons.map(({ site }) => site.repo));
  const contracts: Contracts = (repo, path) =>
    reliances.filter((each) => each.repo === repo && cites(each.path, normalized(path))).map((
      { contract },
    ) => contract);
  const files = await diffFiles(comparisons, step, contracts);
  const check = await checkResultFor(workspace, plan, target, now);
  const writes = await remainingOutsideWrites(workspace, plan, step.repos);
  const cited = new Set(
    comparisons.flatMap(({ site, changes }) =>
      changes.flatMap(({ path }) => contracts(site.repo, path))
    ),
  );
  const head = [
    `Review packet for ${step.id}: everything that changed since the last approval, whoever changed it.`,
    check
      ? clip(checkText({ ...check, command: clip(check.command, 200) }), 400)
      : "No check was observed for this step.",
    ...writes.length ? [outsideWritesText(writes)] : [],
    ...siteNotes(step, comparisons),
    ...cited.size ? [`Contracts that cite a changed file: ${someOf([...cited], 4)}`] : [],
    ...comparisons.length
      ? [files.length ? `Changed files (${files.length}):` : "No file has changed."]
      : [],
    ...fileList(files, step.repos, budget * LIST_SHARE),
  ];
  const full = `${workspace.state}/packets/${plan.id}/${step.key}.diff`;
  const pointer = `The full diff is ${full}`;
  const room = (): number => budget - [...head, pointer].join("\n").length - 60;
  const retry = await sinceRejection(workspace, plan, target, now);
  if (retry) {
    const recent = await diffFiles(retry, step, contracts);
    const share = Math.max(room() * RETRY_SHARE, room() - wholeDiff(files).length);
    head.push(
      "",
      "Since the last review:",
      recent.length ? excerpt(recent, share).text : "No code has changed.",
    );
  }
  const { text, whole } = excerpt(files, room());
  if (files.length) {
    head.push("", whole ? "The whole diff:" : "The riskiest hunks of the whole diff:", text);
  }
  if (!whole) writeFile(full, `${wholeDiff(files)}\n`);
  const names = files.map(({ name }) => name);
  return whole
    ? { text: head.join("\n"), files: names, whole }
    : { text: [...head, pointer].join("\n"), files: names, whole, full };
}

/** The packet for a named step, else for the one in hand, else for the last. */
export async function currentPacket(
  workspace: Workspace,
  { plan, steps, left }: PlanState,
  named?: string,
): Promise<Packet> {
  if (plan.damage) throw new Failure(plan.damage);
  const wanted = named === undefined ? undefined : findStep(plan, named);
  const target = steps.find(({ step }) => step === wanted) ?? left[0] ?? steps.at(-1);
  if (!target || !plan.ledger.some(({ kind }) => kind === "dispatch")) {
    throw new Failure(`There is nothing to compare: no agent has run on ${plan.id} yet.`);
  }
  return reviewPacket(workspace, plan, target, await planTrees(workspace, plan));
}
