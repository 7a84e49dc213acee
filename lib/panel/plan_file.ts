// A plan-mode plan. It is found by its path or its content, and never by being the newest.
import { basename } from "@std/path/posix/basename";
import { digest } from "../base/digest.ts";
import { Failure } from "../base/errors.ts";
import { entryNames, readLenient, readText } from "../base/read.ts";
import { normalized } from "../base/text.ts";
import { plansFolders } from "../claude/settings.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface PlanFile {
  path: string;
  /** The file's name without `.md`, which also names its review folder. */
  slug: string;
  text: string;
  hash: string;
}

/** White space is left out, so that adding some makes no new plan. */
export function planHash(text: string): Promise<string> {
  return digest(normalized(text.replace(/[\s\p{Cf}]+/gu, "")));
}

export function slugOf(path: string): string {
  return basename(path).replace(/\.md$/i, "").replace(/^\.*$/, "plan");
}

export async function planFile(path: string, text = readText(path)): Promise<PlanFile> {
  if (!text?.trim()) throw new Failure(`Cannot read the plan "${path}": it is missing or empty.`);
  return { path, slug: slugOf(path), text, hash: await planHash(text) };
}

/** The path of every plan file that the client keeps for this workspace. */
export function planPaths({ root, env }: Workspace): string[] {
  return plansFolders(root ?? env.cwd, env).flatMap((folder) =>
    entryNames(folder).filter((name) => name.endsWith(".md")).map((name) => `${folder}/${name}`)
  );
}

/** The plan files that hold this text. */
export async function plansHolding(workspace: Workspace, text: string): Promise<PlanFile[]> {
  const wanted = await planHash(text);
  const found: PlanFile[] = [];
  for (const path of planPaths(workspace)) {
    const own = readLenient(path, { warn: () => {} }) ?? "";
    if (await planHash(own) === wanted) found.push(await planFile(path, own));
  }
  return found;
}
