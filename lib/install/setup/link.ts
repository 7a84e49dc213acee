// A link to the launcher, so that `vaultgate` works in the person's own terminal.
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessFailed, unlessMissing } from "../../base/errors.ts";
import { absolute, parentOf } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { launcherOf } from "../wiring.ts";
import type { Edits } from "./edits.ts";

function pathFolders(env: Environment): string[] {
  return (env.get("PATH") ?? "").split(":").filter((each) => each.startsWith("/"))
    .map((each) => absolute("/", each));
}

/** The launcher that `path` is a link to, whether or not it is still there. */
function linkedLauncher(path: string): string | undefined {
  const target = unlessFailed(() => Deno.readLinkSync(path));
  return target?.endsWith(launcherOf("")) ? target : undefined;
}

/** Whether the link leads to this workspace's launcher, or did before the workspace moved. */
export function isOurLink(link: string, root: string): boolean {
  const launcher = linkedLauncher(link);
  return launcher !== undefined && (launcher === launcherOf(root) || !statOf(link));
}

/** Whether the person's terminal already finds a launcher by name. Any workspace's serves them all. */
export function isOnPath(env: Environment): boolean {
  return pathFolders(env).map((folder) => `${folder}/vaultgate`)
    .some((link) => linkedLauncher(link) && unlessFailed(() => statOf(link)));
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
export function prepareLink(edits: Edits, wanted?: string | boolean): string | undefined {
  const { root, env, previous } = edits;
  const kept = previous?.link && isOurLink(previous.link, root) ? previous.link : undefined;
  const named = wanted === true ? !kept && (ownBinFolder(env) ?? "~/.local/bin") : wanted;
  const link = named ? absolute(env.cwd, `${named}/vaultgate`, env.home) : kept;
  if (!link || linkedLauncher(link) === launcherOf(root)) return link;
  const folder = parentOf(link);
  if (statOf(folder)?.isDirectory === false) {
    throw new Failure(`Cannot put a link in "${folder}": it is not a folder.`);
  }
  if (unlessMissing(() => Deno.lstatSync(link)) && !isOurLink(link, root)) {
    const why = linkedLauncher(link)
      ? "It is another workspace's, and works in this one too."
      : "It is not vaultgate's. Name another folder with --link DIR.";
    edits.note(`Kept "${link}". ${why}`);
    return kept;
  }
  if (kept) edits.links.set(kept, null);
  edits.links.set(link, launcherOf(root));
  if (!pathFolders(env).includes(folder)) {
    edits.note(`"${folder}" is not on your PATH yet. Add it there.`);
  }
  return link;
}
