// What an executor's shell commands changed outside its step's repos.
import { changedFiles } from "../git/diff.ts";
import { storeOptions } from "../git/snapshot.ts";
import type { Stray, Trees } from "../plans/ledger.ts";
import type { Plan } from "../plans/plan.ts";
import { Failure, unlessMissing } from "../vault/failure.ts";
import { ancestors, parentOf } from "../vault/paths.ts";
import { statOf } from "../vault/read.ts";
import { someOf } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { openStrays } from "./baseline.ts";
import { compare, type Own } from "./compare.ts";
import { type Site, sitesOf, snapshotAll, snapshotSites } from "./sites.ts";

/** The ledger names this many files of one command. */
const KEPT_FILES = 200;

/** When a file last changed. One that was removed, or moved in with an old time, shows in its folder. */
function changedAt(path: string, kind: string): number {
  const times = (info?: Deno.FileInfo): number =>
    Math.max(Number(info?.mtime ?? 0), Number(info?.ctime ?? 0));
  const own = times(unlessMissing(() => Deno.lstatSync(path)));
  return kind === "modified"
    ? own
    : Math.max(own, times([...ancestors(parentOf(path))].map(statOf).find(Boolean)));
}

/** The changes at `sites` since `seen` that were made from the time `from`, and the sites as they are now. */
export async function findStrays(
  workspace: Workspace,
  own: Own,
  sites: Site[],
  seen: Trees,
  from: number,
): Promise<{ strays: Omit<Stray, "note">[]; trees: Trees }> {
  const trees = await snapshotAll(workspace, sites, []);
  const at = own.ledger.findLast((entry) => entry.kind === "dispatch")?.at ?? "";
  const strays: Omit<Stray, "note">[] = [];
  for (const site of sites.filter(({ key }) => seen[key] && trees[key])) {
    const { changes } = await compare(workspace, own, site, [
      { ...seen[site.key], at },
      trees[site.key],
    ], true);
    const files = changes.filter(({ path, to, kind }) =>
      changedAt(`${site.path}/${to ?? path}`, kind) >= from
    )
      .flatMap(({ path, to }) => to ? [path, to] : path).slice(0, KEPT_FILES);
    if (files.length) {
      strays.push({ kind: "stray", site: site.key, tree: seen[site.key].tree, files });
    }
  }
  return { strays, trees };
}

/** The stray changes that have not been undone, as `repo:path`. `allowed` are the step's repos by now. */
export async function remainingStrays(
  workspace: Workspace,
  { ledger }: Pick<Plan, "ledger">,
  allowed: string[],
): Promise<string[]> {
  const remaining: string[] = [];
  for (const site of sitesOf(workspace, ledger).filter(({ repo }) => !allowed.includes(repo))) {
    const strays = openStrays(ledger).filter((stray) => stray.site === site.key);
    if (!strays.length) continue;
    const [options, now] = [
      await storeOptions(workspace, site.checkout),
      (await snapshotSites(workspace, [site]))[site.key],
    ];
    // Undoing a change is a change too, so each file is held against its state before the first.
    const judged = new Set<string>();
    for (const { tree, files } of strays) {
      const differing = await changedFiles(
        { from: tree, to: now.tree, folder: site.folder },
        options,
      )
        .then(
          (changes) => changes.flatMap(({ path, to }) => [path, to]),
          (error) => error instanceof Failure ? files : Promise.reject(error),
        );
      remaining.push(
        ...files.filter((file) => !judged.has(file) && differing.includes(file)).map((file) =>
          `${site.repo}:${file}`
        ),
      );
      for (const file of files) judged.add(file);
    }
  }
  return remaining;
}

export function strayText(files: string[]): string {
  return `The executor changed files outside the step's repos: ${someOf(files, 8)}.`;
}
