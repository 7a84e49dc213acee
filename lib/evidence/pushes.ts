// Keeps a plan's unreviewed code off the remotes, and notices when some got there.
import { walkSync } from "@std/fs/walk";
import { isFolder, readText } from "../base/read.ts";
import type { Checkout } from "../git/checkout.ts";
import { absentLike, entriesOf } from "../git/edits.ts";
import { commitAt, mergeBase } from "../git/log.ts";
import { storeOptions } from "../git/store.ts";
import { surveyPlans } from "../plans/ended_plans.ts";
import { endingOf } from "../plans/ledger.ts";
import type { Plan } from "../plans/plan.ts";
import { loadPlan } from "../plans/store.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { approvedFiles, planRepos, startingTrees } from "./baseline.ts";
import { branchesAside, committedOtherwise } from "./commits.ts";
import { changedNames, compare, type Comparison } from "./compare.ts";
import { uncovered } from "./coverage.ts";
import { destinationOf } from "./destination.ts";
import { isLocal, otherPlans } from "./other_plans.ts";
import { unreceipted } from "./receipted.ts";
import { sitesIn, snapshotSites, withNewRepos } from "./sites.ts";

/** A session answers for the code of this many of the latest closed plans. */
const RECENT_PLANS = 20;

/** The open plans that were worked on here, and the closed ones that this session worked on. */
async function plansInSight(workspace: Workspace): Promise<Plan[]> {
  const { ended } = await surveyPlans(workspace, "recent");
  const all = await otherPlans(workspace, undefined, ended.slice(0, RECENT_PLANS).at(-1)?.at);
  const seen = all.filter(({ ledger, open }) =>
    ledger.some((entry) =>
      open
        ? (entry.kind === "base" || entry.kind === "dispatch") && isLocal(workspace, entry)
        : entry.kind === "dispatch" && entry.session === workspace.env.session &&
          endingOf(ledger) === "closed"
    )
  );
  return Promise.all(seen.map(({ id }) => loadPlan(workspace, id)));
}

/** The comparison without the files that are just as the remote's base has them. */
async function beyondBase(workspace: Workspace, comparison: Comparison): Promise<Comparison> {
  const { site, options, edits } = comparison;
  const { base, baseRemote } = await destinationOf(workspace, site.checkout);
  const known = await commitAt(`refs/remotes/${baseRemote}/${base}`, options);
  const fork = known && await mergeBase([known, "HEAD"], options);
  const entries = fork ? await entriesOf(fork, options) : undefined;
  return {
    ...comparison,
    edits: edits.filter(({ path, after }) =>
      !entries || (entries.get(path) ?? absentLike(after)) !== after
    ),
  };
}

/** A plan's uncovered changes in a repo, and those of its branches that `words` name and no review saw. */
export async function unreviewedIn(
  workspace: Workspace,
  { commonDir }: Checkout,
  words: string[],
): Promise<{ plan: Plan; files: string[] } | undefined> {
  for (const plan of await plansInSight(workspace)) {
    const sites = sitesIn(withNewRepos(workspace, plan), plan.ledger, planRepos(plan)).filter((
      { checkout },
    ) => checkout.commonDir === commonDir);
    if (!sites.length) continue;
    const now = await snapshotSites(workspace, sites);
    const found = await uncovered(workspace, plan, now, { repos: sites.map(({ repo }) => repo) });
    // After a plan is closed, going back to the trunk undoes none of its work.
    const changes = endingOf(plan.ledger)
      ? await Promise.all(found.map((each) => beyondBase(workspace, each)))
      : found;
    const aside = endingOf(plan.ledger)
      ? []
      : (await branchesAside(workspace, plan, sites, now)).filter((name) =>
        words.some((word) =>
          /^--(all|mirror|branches)$/.test(word) ||
          word.replace(/^\+?(refs\/heads\/)?|:.*/g, "") === name.replace(/^.*:/, "")
        )
      );
    const files = [
      ...new Set([
        ...changedNames(changes),
        ...await committedOtherwise(workspace, plan, sites, now),
        ...aside,
      ]),
    ];
    if (files.length) return { plan, files };
  }
}

/** The commit that each remote branch was last pushed at, from the time `since`. */
function pushedCommits({ commonDir }: Checkout, since: string): string[] {
  const logs = `${commonDir}/logs/refs/remotes`;
  return (isFolder(logs) ? [...walkSync(logs, { includeDirs: false })] : []).flatMap(({ path }) => {
    const pushes = [
      ...(readText(path, Infinity) ?? "").matchAll(/^\w+ (\w+) .* (\d+) \S+\tupdate by push$/gm),
    ];
    return pushes.filter(([, , at]) => Number(at) * 1000 >= Date.parse(since)).at(-1)?.[1] ?? [];
  });
}

/** The files that were pushed since the plan's base, with content that is neither approved nor upstream's. */
export async function pushedUnreviewed(workspace: Workspace, plan: Plan): Promise<string[]> {
  const base = startingTrees(plan.ledger);
  const names: string[] = [];
  for (const site of sitesIn(workspace, [], planRepos(plan)).filter(({ key }) => base[key]?.head)) {
    const { head, at } = base[site.key];
    for (const commit of new Set(pushedCommits(site.checkout, at))) {
      const options = await storeOptions(workspace, site.checkout);
      const from = await mergeBase([head!, commit], options);
      if (!from) continue;
      const { edits } = await compare(workspace, site, { tree: from, head: from, at }, {
        tree: commit,
        head: commit,
      });
      const others = edits.length ? await otherPlans(workspace, plan.id, at) : [];
      const receipts = [plan, ...others].flatMap(({ ledger }) => approvedFiles(ledger)).filter((
        { repo },
      ) => repo === site.repo);
      // A file may have had uncommitted lines before the plan, from which its receipts then start.
      const unknown = edits.filter(({ path, after }) =>
        !receipts.some((each) => each.path === path && each.after === after)
      );
      names.push(
        ...changedNames([{
          site,
          edits: await unreceipted(unknown, [from, commit], receipts, options),
        }]),
      );
    }
  }
  return [...new Set(names)];
}
