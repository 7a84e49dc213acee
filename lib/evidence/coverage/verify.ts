// `plan:verify`: whether every file that a branch changes is covered by a receipt.
import { Refusal, warnOnFailure } from "../../base/errors.ts";
import { count, oneLine, someOf } from "../../base/text.ts";
import { remove } from "../../base/write.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { editsBetween, type FileEdit } from "../../git/edits.ts";
import { originOf, repoName } from "../../git/identity.ts";
import type { GitOptions } from "../../git/run.ts";
import { objectSizes, storeOptions } from "../../git/store.ts";
import { branchOf } from "../../knowledge/tasks/branch.ts";
import { LEDGER_FILE, listPlans, noteKey, planAt } from "../../plans/notes/files.ts";
import { type Entry, readLedger } from "../../ledger/events.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { destinationOf, forkPoint } from "../checkouts/destination.ts";
import { unreceipted } from "./receipted.ts";
import { type Checkout, checkoutsOf, codeFilter } from "../checkouts/checkouts.ts";
import { standingReceipts } from "./standing_receipts.ts";

export interface Verification {
  repo: string;
  /** The commit that the branch is compared with. */
  base: string;
  covered: string[];
  uncovered: string[];
  /** The vault's and vaultgate's own files, which no review is shown. */
  exempt: string[];
}

/** Every plan's ledger, by its id. A damaged one vouches for nothing, and is named. */
export async function allLedgers(workspace: Workspace): Promise<Map<string, Entry[]>> {
  const ledgers = new Map<string, Entry[]>();
  for (const id of listPlans(workspace)) {
    const lead = `The receipts of ${id} do not count.`;
    ledgers.set(
      id,
      await warnOnFailure(workspace.env, lead, async () => await readLedger(workspace, id)) ?? [],
    );
  }
  return ledgers;
}

export interface Span {
  workTree: WorkTree;
  /** The names under which receipts know the checkout. A monorepo has several. */
  repos: string[];
  /** Commits, or trees in the store. */
  from: string;
  to: string;
}

/** Tells whether a path is code, of whichever repo. So a branch cannot exempt a folder by listing it as a repo. */
export function workTreeFilter(
  workspace: Workspace,
  workTree: WorkTree,
): (path: string) => boolean {
  const checkout = { key: "", repo: "", path: workTree.root, workTree, folder: "" };
  return codeFilter({ ...workspace, root: workspace.root ?? workTree.root, repos: [] }, checkout);
}

export async function verifySpan(
  workspace: Workspace,
  ledgers: Map<string, Entry[]>,
  { workTree, repos, from, to }: Span,
): Promise<Verification> {
  const options = await storeOptions(workspace, workTree);
  const isCode = workTreeFilter(workspace, workTree);
  // The vault that is read may be another copy than the one in this checkout.
  const isPlanFile = (path: string): boolean => {
    const found = planAt(path.split("/").slice(-4).join("/"));
    return found !== undefined && ledgers.has(found.id) &&
      (found.file === LEDGER_FILE || noteKey(found.file) !== undefined);
  };
  const all = await editsBetween(from, to, options);
  const edits = all.filter(({ path }) => isCode(path) && !isPlanFile(path));
  const { receipts, wasMended } = standingReceipts([...ledgers.values()], repos);
  const lacking = new Set(await unreceipted(edits, [from, to], receipts, options));
  const left = edits.filter((edit) => lacking.has(edit) || wasMended(edit));
  const without = (list: FileEdit[], others: FileEdit[]): string[] =>
    [...new Set(list).difference(new Set(others))].map(({ path }) => path);
  return {
    repo: repos.join(", "),
    base: from,
    covered: without(edits, left),
    uncovered: without(left, []),
    exempt: without(all, edits),
  };
}

/** What receipts call a clone that no config names: its own name, else that of a repo whose commits it has. */
async function namesOf(
  workTree: WorkTree,
  ledgers: Entry[][],
  options: GitOptions,
): Promise<string[]> {
  const heads = ledgers.flat().flatMap((entry) =>
    entry.kind === "base" ? Object.entries(entry.trees) : []
  );
  const own = [originOf(workTree)?.split("/").at(-1), repoName(workTree)].find((name) =>
    heads.some(([key]) => key === name)
  );
  if (own) return [own];
  const present = await objectSizes(heads.flatMap(([, { head }]) => head ?? []), options);
  const names = heads.filter(([, { head }]) => present.has(head!)).map(([key]) => key);
  return names.length ? [...new Set(names)] : [repoName(workTree)];
}

/** The checkouts that a call means, each with the names that the config or `repo` gives it. */
function workTreesMeant(
  workspace: Workspace,
  repo?: string,
): { workTree: WorkTree; repos: string[] }[] {
  const here = findWorkTree(workspace.env.cwd);
  const checkouts = checkoutsOf(workspace, []).filter((checkout) =>
    (repo ?? checkout.repo) === checkout.repo
  );
  const inHere = checkouts.filter(({ workTree }) => workTree.root === here?.root);
  const chosen =
    inHere.length || (here && !repo && here.root !== findWorkTree(workspace.root ?? "/")?.root)
      ? inHere
      : checkouts;
  if (chosen.length) return byWorkTree(chosen);
  if (here) return [{ workTree: here, repos: repo ? [repo] : [] }];
  throw new Refusal(
    `Cannot verify "${workspace.env.cwd}": it is in no git repo. Run this in the clone.`,
  );
}

/** The checkouts that share each checkout. */
export function byWorkTree(checkouts: Checkout[]): { workTree: WorkTree; repos: string[] }[] {
  return [...Map.groupBy(checkouts, ({ workTree }) => workTree.root).values()]
    .map((same) => ({ workTree: same[0].workTree, repos: same.map(({ repo }) => repo) }));
}

/** Verifies what is committed. Nothing is written but a temporary folder in `scratch`. */
export async function verifyBranch(
  found: Workspace,
  scratch: string,
  { base, repo }: { base?: string; repo?: string },
): Promise<Verification[]> {
  if (!found.configured) {
    throw new Refusal(
      "Cannot tell where the receipts are. Set VAULTGATE_VAULT to the vault's folder.",
    );
  }
  const workspace = {
    ...found,
    state: Deno.makeTempDirSync({ dir: scratch, prefix: "vaultgate-verify-" }),
  };
  try {
    const ledgers = await allLedgers(workspace);
    const results: Verification[] = [];
    for (const { workTree, repos } of workTreesMeant(workspace, repo)) {
      const options = { cwd: workTree.root, env: workspace.env };
      const from = base
        ? (await branchOf(options, base)).mergeBase
        : await forkPoint(await destinationOf(workspace, workTree), "HEAD", options);
      if (!from) {
        throw new Refusal(
          `Cannot tell what the branch in "${workTree.root}" is based on. Give --base REF. A shallow clone needs its whole history first.`,
        );
      }
      const names = repos.length ? repos : await namesOf(workTree, [...ledgers.values()], options);
      results.push(
        await verifySpan(workspace, ledgers, { workTree, repos: names, from, to: "HEAD" }),
      );
    }
    return results;
  } finally {
    remove(workspace.state);
  }
}

export function verificationText({ repo, base, covered, uncovered, exempt }: Verification): string {
  const since = `since ${base.slice(0, 10)}`;
  const total = count(covered.length + uncovered.length, "file");
  return [
    uncovered.length
      ? `${repo}: no receipt covers ${uncovered.length} of the ${total} changed ${since}:`
      : covered.length
      ? `${repo}: receipts cover the ${total} changed ${since}.`
      : `${repo}: no code has changed ${since}.`,
    ...uncovered.map((path) => `  ${oneLine(path)}`),
    ...exempt.length ? [`Not code, so not reviewed: ${oneLine(someOf(exempt, 12))}.`] : [],
  ].join("\n");
}
