// Which project a folder's notes belong to. A project's `project.json` says which repo has its
// name, so that another repo of the same name gets a project of its own. That file
// holds only the origin. Folders differ between machines, and are in a file that git ignores.
import { basename } from "@std/path/posix/basename";
import { resolve } from "@std/path/posix/resolve";
import { digest } from "../../base/digest.ts";
import { readObject, tidyJson } from "../../base/json.ts";
import { isWithin, vaultPath } from "../../base/paths.ts";
import { folderNames, isFolder, unlessDenied } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { findWorkTree, type WorkTree } from "../../git/work_tree.ts";
import { firstCommit, mainFolder, originOf, repoName } from "../../git/identity.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { fromVault } from "./from_vault.ts";
import { folderName, PROJECTS } from "./layout.ts";
import { LOCAL_CLAIM } from "./vault_files.ts";

/** Where a repo has been seen, and its first commit if it had no origin. */
interface Claim {
  places: string[];
  commit?: string;
}

interface Owner {
  name: string;
  workTree?: WorkTree;
  /** Its folder, then its origin. */
  places: string[];
}

export function listProjects(vault: string): string[] {
  return folderNames(`${vault}/${PROJECTS}`).filter((name) =>
    !name.startsWith(".") &&
    unlessDenied(() => Deno.readDirSync(`${vault}/${PROJECTS}/${name}`).next())
  );
}

/** The project that `--project` names, spelled as its folder is. */
export function namedProject(vault: string, name: string): string {
  const projects = listProjects(vault);
  const wanted = folderName(name);
  return projects.find((each) => each === name) ??
    projects.find((each) => fold(each) === fold(wanted)) ?? wanted;
}

function ownerOf({ root, vault }: Workspace, folder: string): Owner {
  // The vault is no project, even when it is a git repo.
  const start = root && isWithin(vault, folder) && !isWithin(vault, root) ? root : folder;
  const workTree = findWorkTree(start);
  if (!workTree) return { name: folderName(basename(start)), places: [start] };
  const origin = originOf(workTree);
  return {
    name: folderName(repoName(workTree)),
    workTree,
    places: [mainFolder(workTree), ...origin ? [origin] : []],
  };
}

const SHARED_CLAIM = "project.json";
const isPath = (place: string): boolean => place.startsWith("/");

function claimIn(vault: string, project: string, file: string): Claim | undefined {
  const claim = readObject(`${vault}/${PROJECTS}/${project}/${file}`);
  return Array.isArray(claim?.places) ? { ...claim, places: claim.places.map(String) } : undefined;
}

/** Both files together. The local one has its folders from the vault. */
function claimOf(vault: string, project: string): Claim | undefined {
  const shared = claimIn(vault, project, SHARED_CLAIM);
  const local = claimIn(vault, project, LOCAL_CLAIM);
  if (!shared && !local) return;
  const here = (local?.places ?? []).map((place) =>
    /^\.\.?\//.test(place) ? resolve(vault, place) : place
  );
  return { places: [...shared?.places ?? [], ...here], commit: shared?.commit ?? local?.commit };
}

async function projectFor(workspace: Workspace, owner: Owner): Promise<string> {
  const { vault, env } = workspace;
  const claims = listProjects(vault)
    .filter((name) =>
      [name, name.replace(/-[0-9a-f]{6}$/, "")].some((each) => fold(each) === fold(owner.name))
    )
    .map((name) => ({ name, claim: claimOf(vault, name) }));
  const known = claims.find(({ claim }) =>
    claim?.places.some((place) => owner.places.includes(place))
  );
  if (known) return known.name;
  const hashed = `${owner.name}-${(await digest(owner.places.at(-1)!)).slice(0, 6)}`;
  if (claims.some(({ name }) => name === hashed)) return hashed;
  // A repo with no origin that was moved, or is on another machine, is known by its first commit.
  for (const { name, claim } of claims) {
    if (!claim?.places.every((place) => isPath(place) && !isFolder(place))) continue;
    if (!claim.commit) return name;
    if (owner.workTree && claim.commit === await firstCommit(owner.workTree, env)) return name;
  }
  const plain = claims.find(({ name }) => fold(name) === fold(owner.name));
  if (!plain?.claim) return plain?.name ?? owner.name;
  return hashed;
}

/** The project of a folder: its repo's, else its own. */
export function projectOf(workspace: Workspace, folder = workspace.env.cwd): Promise<string> {
  return projectFor(workspace, ownerOf(workspace, folder));
}

/** The caller's project, marked as theirs. The caller holds the vault's lock. */
export async function claimProject(workspace: Workspace): Promise<string> {
  const { vault, env } = workspace;
  const owner = ownerOf(workspace, env.cwd);
  const project = await projectFor(workspace, owner);
  const claim = claimOf(vault, project) ?? { places: [] };
  const places = [...new Set([...claim.places, ...owner.places])];
  const needsCommit = owner.workTree && !claim.commit && places.every(isPath);
  const commit = needsCommit ? await firstCommit(owner.workTree!, env) : claim.commit;
  const old = claimIn(vault, project, SHARED_CLAIM);
  // The shared file never gains a place, so that two clones never change it in different ways.
  const shared = (old ?? owner).places.filter((place) => !isPath(place));
  const local = places.filter((place) => !shared.includes(place))
    .map((place) => isPath(place) ? fromVault(vault, place) : place);
  const write = (file: string, claim: Claim): boolean =>
    updateText(vaultPath(vault, `${PROJECTS}/${project}/${file}`), () => tidyJson(claim));
  write(LOCAL_CLAIM, { places: local, commit });
  if (old ? old.places.some(isPath) : shared.length) {
    write(SHARED_CLAIM, { places: shared, commit: old?.commit });
  }
  return project;
}

/** The caller's project, the workspace's, and from the workspace's top, each of its repos'. */
export async function projectsHere(workspace: Workspace): Promise<string[]> {
  const { root, repos, env: { cwd } } = workspace;
  const folders = new Set([cwd, root || cwd, ...cwd === root ? repos.map(({ path }) => path) : []]);
  const projects = await Promise.all([...folders].map((folder) => projectOf(workspace, folder)));
  return [...new Set(projects)];
}
