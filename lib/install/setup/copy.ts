// Keeps one copy of the scripts, their packages and Deno for each version that a workspace uses.
import { walkSync } from "@std/fs/walk";
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { digest } from "../../base/digest.ts";
import type { Environment } from "../../base/environment.ts";
import { isExpected, unlessFailed } from "../../base/errors.ts";
import { compactJson } from "../../base/json.ts";
import { realTarget } from "../../base/paths.ts";
import { folderNames, statOf } from "../../base/read.ts";
import { remove, writeFile } from "../../base/write.ts";
import { dataHomeOf, VERSIONS, WORKSPACES } from "../../workspace/data_folder.ts";
import { SOURCE, VERSION } from "../../workspace/source.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { CURRENT, DEADLINE, IMPORT_MAP, RUNTIME, VERSION_CONFIG, WRITABLE } from "../wiring.ts";
import { vendorPackages } from "./vendor.ts";

export const EXECUTABLE = 0o755;

/** The files below a folder, by their paths from it. A link to a file is one, and other links are not. */
export function filesBelow(folder: string): string[] {
  return [...walkSync(folder, { includeDirs: false })].filter(({ path }) => statOf(path)?.isFile)
    .map(({ path }) => relative(folder, path)).sort();
}

export function copyFolder(from: string, to: string): void {
  for (const name of filesBelow(from)) {
    Deno.mkdirSync(dirname(join(to, name)), { recursive: true });
    Deno.writeFileSync(join(to, name), Deno.readFileSync(join(from, name)));
  }
}

/** Under npx, Deno lives in a cache that may be emptied. A hard link outlasts that, and takes no room. */
function placeDeno(target: string): void {
  try {
    Deno.linkSync(Deno.execPath(), target);
  } catch (error) {
    // Another file system, or a Deno that belongs to another user.
    if (!isExpected(error)) throw error;
    Deno.copyFileSync(Deno.execPath(), target);
  }
}

/** Writes a whole version, made from the one that is running, into a new folder. */
export async function buildVersion(folder: string, env: Environment): Promise<void> {
  const vendored = statOf(join(SOURCE, IMPORT_MAP)) !== undefined;
  for (const name of ["hooks", "scripts", "lib", "templates", ...vendored ? ["deps"] : []]) {
    copyFolder(join(SOURCE, name), join(folder, name));
  }
  if (vendored) Deno.copyFileSync(join(SOURCE, IMPORT_MAP), join(folder, IMPORT_MAP));
  else await vendorPackages(folder, env);
  writeFile(join(folder, DEADLINE), fillTemplate("bin/deadline"), EXECUTABLE);
  writeFile(join(folder, WRITABLE), fillTemplate("bin/writable"), EXECUTABLE);
  writeFile(join(folder, "deno.json"), compactJson({ ...VERSION_CONFIG, importMap: IMPORT_MAP }));
  // A `"type": "commonjs"` further up would otherwise decide how Deno reads the scripts.
  writeFile(join(folder, "package.json"), '{ "private": true, "type": "module" }\n');
  placeDeno(join(folder, RUNTIME));
}

/** One hash for all of a version's files but Deno. Hidden files, as a file manager leaves, do not count. */
export function scriptsHash(folder: string): Promise<string> {
  const texts = filesBelow(folder)
    .filter((name) => name !== RUNTIME && !basename(name).startsWith("."))
    .map((name) => `${name}\0${Deno.readTextFileSync(join(folder, name))}`);
  return digest(texts.join("\0"));
}

async function isIntact(folder: string, hash: string, fresh: string): Promise<boolean> {
  const deno = statOf(join(folder, RUNTIME));
  const isExecutable = Boolean((deno?.mode ?? 0) & 0o100);
  return isExecutable && deno?.size === statOf(join(fresh, RUNTIME))?.size &&
    await unlessFailed(() => scriptsHash(folder)) === hash;
}

/**
 * Installs the running version unless it is there whole, switches the workspace's data folder to it in
 * one step, and gives the hash of its scripts. It is built aside, so that a failure leaves the
 * installed ones working. The caller holds the data home's lock.
 */
export async function placeVersion(data: string, env: Environment): Promise<string> {
  const stage = join(dataHomeOf(data), "staging");
  const fresh = join(stage, "new");
  remove(stage);
  try {
    await buildVersion(fresh, env);
    const hash = await scriptsHash(fresh);
    const version = `${VERSION}-${await digest(hash + Deno.version.deno + Deno.build.target)}`;
    const folder = join(dataHomeOf(data), VERSIONS, version);
    if (!await isIntact(folder, hash, fresh)) {
      if (statOf(folder)) Deno.renameSync(folder, join(stage, "damaged"));
      Deno.mkdirSync(dirname(folder), { recursive: true });
      Deno.renameSync(fresh, folder);
    }
    const next = join(data, `${CURRENT}.next`);
    remove(next);
    Deno.mkdirSync(data, { recursive: true });
    Deno.symlinkSync(relative(data, folder), next);
    Deno.renameSync(next, join(data, CURRENT));
    return hash;
  } finally {
    remove(stage);
  }
}

/** Removes the versions that no workspace links to. The caller holds the data home's lock. */
export function removeUnusedVersions(home: string): void {
  const used = folderNames(join(home, WORKSPACES))
    .map((name) => basename(realTarget(join(home, WORKSPACES, name, CURRENT))));
  for (const name of folderNames(join(home, VERSIONS))) {
    if (!used.includes(name)) remove(join(home, VERSIONS, name));
  }
}
