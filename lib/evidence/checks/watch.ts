// Finds what a check created, by listing the files before and after it.
import { isObject, tryObject } from "../../base/json.ts";
import { isWithin } from "../../base/paths.ts";
import { entryNames, readText, statOf } from "../../base/read.ts";
import { isString, listOf, objectWith } from "../../base/shape.ts";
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

export interface Watch {
  file: string;
  /** The files that each checkout had, by its key. */
  before: Record<string, string[]>;
}

/** The first record in a watch's file. Paths that others write follow it, each ended by a NUL. */
interface Header {
  checkouts: Checkout[];
  untracked: string[];
}

const isHeader = objectWith<Header>({ checkouts: listOf(isObject), untracked: listOf(isString) });

/** The work tree's files that are not ignored, from its top. */
async function filesOf(
  { env, vault }: Workspace,
  { workTree: { root }, path: top }: Checkout,
  which: "all" | "untracked",
): Promise<string[]> {
  const flags = which === "all" ? "-zoc" : "-zo";
  const listed = await gitPaths(["ls-files", flags, "--exclude-standard"], { cwd: root, env });
  const isNote = (path: string): boolean => isWithin(top, vault) && isWithin(vault, path);
  // A nested repo is listed as a folder.
  return listed.filter((file) => !file.endsWith("/") && !isNote(`${root}/${file}`));
}

async function untrackedIn(workspace: Workspace, checkouts: Checkout[]): Promise<string[]> {
  const each = checkouts.map(async (checkout) => {
    const files = await filesOf(workspace, checkout, "untracked");
    return files.map((file) => `${checkout.workTree.root}/${file}`);
  });
  return (await Promise.all(each)).flat();
}

export async function beginWatch(workspace: Workspace, targets: CheckTarget[]): Promise<Watch> {
  const folder = watchesFolder(workspace);
  const oldest = workspace.env.now().getTime() - ABANDONED_MS;
  for (const path of entryNames(folder).map((name) => `${folder}/${name}`)) {
    if (Number(statOf(path)?.mtime) < oldest) remove(path);
  }
  const before: Watch["before"] = {};
  const checkouts = targets.flatMap(({ checkout }) => checkout ?? []);
  for (const checkout of checkouts) {
    before[checkout.key] = await filesOf(workspace, checkout, "all");
  }
  const file = `${folder}/${crypto.randomUUID()}`;
  const header: Header = { checkouts, untracked: await untrackedIn(workspace, checkouts) };
  Deno.mkdirSync(folder, { recursive: true });
  Deno.writeTextFileSync(file, `${JSON.stringify(header)}\0`);
  return { file, before };
}

/** Records the check's output. Gives the real paths that others may have written while it ran. */
export async function endWatch(
  workspace: Workspace,
  { file, before }: Watch,
  targets: CheckTarget[],
): Promise<Set<string>> {
  const others = new Set<string>();
  const readOthers = (): void =>
    readText(file, Infinity)?.split("\0").slice(1).forEach((path) => path && others.add(path));
  for (const checkout of targets.flatMap(({ checkout }) => checkout ?? [])) {
    const { root } = checkout.workTree;
    const known = new Set(before[checkout.key]);
    const untracked = await filesOf(workspace, checkout, "untracked");
    readOthers();
    const isCreated = (path: string): boolean =>
      !known.has(path) && isWithin(checkout.path, `${root}/${path}`) &&
      !others.has(`${root}/${path}`);
    await changeOutputs(workspace, root, (paths) => {
      const earlier = new Set(paths);
      return untracked.filter((path) => earlier.has(path) || isCreated(path));
    });
  }
  readOthers();
  remove(file);
  return others;
}

/**
 * Call this after a shell command that ran during a check. Any new file may be the command's work,
 * so it does not count as check output. With `repos`, only files in those repos are claimed.
 */
export async function claimNewFiles(workspace: Workspace, repos?: string[]): Promise<void> {
  const folder = watchesFolder(workspace);
  for (const file of entryNames(folder).map((name) => `${folder}/${name}`)) {
    const [header, ...claimed] = readText(file, Infinity)?.split("\0") ?? [];
    const stored = tryObject(header ?? "");
    if (!isHeader(stored)) continue;
    const { checkouts, untracked } = stored;
    const known = new Set([...untracked, ...claimed]);
    const reached = checkouts.filter(({ repo }) => repos?.includes(repo) ?? true);
    recordOtherWrites(
      file,
      (await untrackedIn(workspace, reached)).filter((path) => !known.has(path)),
    );
  }
}

/** The checkout's outputs that are there and still untracked, from the repo's top. */
export async function presentOutputs(workspace: Workspace, checkout: Checkout): Promise<string[]> {
  const outputs = new Set(outputsOf(workspace, checkout.workTree.root));
  if (!outputs.size) return [];
  const prefix = checkout.folder && `${checkout.folder}/`;
  return (await filesOf(workspace, checkout, "untracked"))
    .filter((file) => outputs.has(file) && file.startsWith(prefix))
    .map((file) => file.slice(prefix.length));
}
