// A link to the launcher, so that `vaultgate` works in the person's own terminal.
import { join } from "@std/path/posix/join";
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessFailed, unlessMissing } from "../../base/errors.ts";
import { absolute, parentOf } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import type { Edits } from "./edits.ts";
import { launcherOf } from "../wiring.ts";

const NAME = "vaultgate";

function pathFolders(env: Environment): string[] {
  return (env.get("PATH") ?? "").split(":").filter((each) => each.startsWith("/"))
    .map((each) => absolute("/", each));
}

/** What is at `path`: nothing, a launcher that has gone, a link to one that works, or the user's own file. */
function occupant(path: string): "none" | "stale" | "launcher" | "other" {
  const info = unlessMissing(() => Deno.lstatSync(path));
  if (!info) return "none";
  if (!info.isSymlink || !Deno.readLinkSync(path).endsWith(launcherOf(""))) return "other";
  return statOf(path) ? "launcher" : "stale";
}

function leadsTo(link: string, root: string): boolean {
  return occupant(link) === "launcher" && Deno.readLinkSync(link) === launcherOf(root);
}

/** Whether the person's terminal already finds a launcher by name. Any workspace's serves them all. */
export function isOnPath(env: Environment): boolean {
  return pathFolders(env).some((folder) =>
    unlessFailed(() => occupant(join(folder, NAME))) === "launcher"
  );
}

/** The folder on PATH that is meant for the person's own programs, if there is one. */
export function ownBinFolder(env: Environment): string | undefined {
  return ["~/.local/bin", "~/bin"].map((name) => absolute("/", name, env.home))
    .find((folder) => pathFolders(env).includes(folder));
}

/**
 * Plans the link. `wanted` is a folder, or `true` for the usual one. Unasked, only a link that an
 * earlier init made is kept up. It returns the path if it is this workspace's.
 */
export function prepareLink(
  edits: Edits,
  wanted: string | boolean | undefined,
  previous: string | undefined,
  env: Environment,
): string | undefined {
  const kept = previous && isOurLink(previous, edits.root) ? previous : undefined;
  const named = wanted === true ? kept ? undefined : ownBinFolder(env) ?? "~/.local/bin" : wanted;
  const link = named ? join(absolute(env.cwd, named, env.home), NAME) : kept;
  if (!link || leadsTo(link, edits.root)) return link;
  if (statOf(parentOf(link))?.isDirectory === false) {
    throw new Failure(`Cannot put a link in "${parentOf(link)}": it is not a folder.`);
  }
  const found = occupant(link);
  if (found === "launcher" || found === "other") {
    const why = found === "launcher"
      ? "It is another workspace's, and works in this one too."
      : "It is not vaultgate's. Name another folder with --link DIR.";
    edits.notes.push(`Kept "${link}". ${why}`);
    return kept;
  }
  if (kept && kept !== link) edits.link(kept, null);
  edits.link(link, launcherOf(edits.root));
  if (!pathFolders(env).includes(parentOf(link))) {
    edits.notes.push(`"${parentOf(link)}" is not on your PATH yet. Add it there.`);
  }
  return link;
}

/** Whether the link leads to this workspace's launcher, or did before the workspace moved. */
export function isOurLink(link: string, root: string): boolean {
  return leadsTo(link, root) || occupant(link) === "stale";
}
