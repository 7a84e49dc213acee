// Finds what a check created, by listing the files before and after it. A check that is running has
// a watch: a file with a header, and then the paths that others write, each ended by a NUL.
import { isObject, isString, listOf, objectWith, tryObject } from "../../base/json.ts";
import { below, isWithin } from "../../base/paths.ts";
import { entryNames, readText, statOf } from "../../base/read.ts";
import { remove } from "../../base/write.ts";
import { gitPaths } from "../../git/run.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Checkout } from "../checkouts/checkouts.ts";
import {
  changeOutputs,
  outputsOf,
  recordOtherWrites,
  watchesFolder,
} from "../checkouts/outputs.ts";
import type { CheckTarget } from "./targets.ts";

/** A check that was killed, or refused at its prompt, leaves its watch behind. */
const ABANDONED_MS = 24 * 60 * 60 * 1000;

interface Header {
  checkouts: Checkout[];
  /** The paths of their files when the check began. */
  before: string[];
}

const isHeader = objectWith<Header>({ checkouts: listOf(isObject), before: listOf(isString) });

function readWatch(watch: string): Header & { others: string[] } {
  const [text = "", ...others] = readText(watch, Infinity)?.split("\0") ?? [];
  const header = tryObject(text);
  return {
    checkouts: [],
    before: [],
    ...isHeader(header) && header,
    others: others.filter(Boolean),
  };
}

function listWatches(workspace: Workspace): string[] {
  const folder = watchesFolder(workspace);
  return entryNames(folder).map((name) => `${folder}/${name}`);
}

/** The paths of the files in the checkouts' work trees that are not ignored. */
async function listPaths(
  { env, vault }: Workspace,
  checkouts: Checkout[],
  which: "all" | "untracked",
): Promise<string[]> {
  const args = ["ls-files", which === "all" ? "-zoc" : "-zo", "--exclude-standard"];
  const lists = checkouts.map(async ({ workTree: { root }, path: top }) => {
    const paths = (await gitPaths(args, { cwd: root, env })).map((file) => `${root}/${file}`);
    const isNote = (path: string): boolean => isWithin(top, vault) && isWithin(vault, path);
    // A nested repo is listed as a folder.
    return paths.filter((path) => !path.endsWith("/") && !isNote(path));
  });
  return (await Promise.all(lists)).flat();
}

/** Gives the path of the new watch. */
export async function beginWatch(workspace: Workspace, targets: CheckTarget[]): Promise<string> {
  const oldest = workspace.env.now().getTime() - ABANDONED_MS;
  listWatches(workspace).filter((path) => Number(statOf(path)?.mtime) < oldest).forEach(remove);
  const checkouts = targets.flatMap(({ checkout }) => checkout ?? []);
  const header: Header = { checkouts, before: await listPaths(workspace, checkouts, "all") };
  const watch = `${watchesFolder(workspace)}/${crypto.randomUUID()}`;
  Deno.mkdirSync(watchesFolder(workspace), { recursive: true });
  Deno.writeTextFileSync(watch, `${JSON.stringify(header)}\0`);
  return watch;
}

/** Records the check's output. Gives the real paths that others may have written while it ran. */
export async function endWatch(workspace: Workspace, watch: string): Promise<string[]> {
  const { checkouts, before } = readWatch(watch);
  for (const checkout of checkouts) {
    const { root } = checkout.workTree;
    const untracked = await listPaths(workspace, [checkout], "untracked");
    const known = new Set([...before, ...readWatch(watch).others]);
    const isCreated = (path: string): boolean => !known.has(path) && isWithin(checkout.path, path);
    await changeOutputs(workspace, root, (files) => {
      const earlier = new Set(files.map((file) => `${root}/${file}`));
      return untracked.filter((path) => earlier.has(path) || isCreated(path))
        .flatMap((path) => below(root, path) ?? []);
    });
  }
  const { others } = readWatch(watch);
  remove(watch);
  return others;
}

/**
 * Call this after a shell command that ran during a check. Any new file may be the command's work,
 * so it does not count as check output. With `repos`, only files in those repos are claimed.
 */
export async function claimNewFiles(workspace: Workspace, repos?: string[]): Promise<void> {
  for (const watch of listWatches(workspace)) {
    const { checkouts, before, others } = readWatch(watch);
    const known = new Set([...before, ...others]);
    const reached = checkouts.filter(({ repo }) => repos?.includes(repo) ?? true);
    const untracked = await listPaths(workspace, reached, "untracked");
    recordOtherWrites(watch, untracked.filter((path) => !known.has(path)));
  }
}

/** The checkout's outputs that are there and still untracked, from the repo's top. */
export async function presentOutputs(workspace: Workspace, checkout: Checkout): Promise<string[]> {
  const { root } = checkout.workTree;
  const outputs = new Set(outputsOf(workspace, root).map((file) => `${root}/${file}`));
  const untracked = outputs.size ? await listPaths(workspace, [checkout], "untracked") : [];
  return untracked.flatMap((path) => outputs.has(path) && below(checkout.path, path) || []);
}
