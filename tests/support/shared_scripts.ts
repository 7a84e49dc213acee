// One installed copy of the scripts, which most workspaces run in place of a copy of their own.
// Deno caches compiled code by path, so each module is then compiled once and not once a test.
import { walkSync } from "@std/fs/walk";
import { join } from "@std/path";
import { digest } from "../../lib/base/digest.ts";
import type { Environment } from "../../lib/base/environment.ts";
import { formatJson, readObject } from "../../lib/base/json.ts";
import { withLock } from "../../lib/base/lock.ts";
import { isFolder, readText } from "../../lib/base/read.ts";
import { remove } from "../../lib/base/write.ts";
import { buildVersion, copyFolder, scriptsHash } from "../../lib/install/setup/copy.ts";
import type { init } from "../../lib/install/setup/init.ts";
import { CURRENT, IMPORT_MAP } from "../../lib/install/wiring.ts";
import { DATA_POINTER, readPointer } from "../../lib/workspace/data_folder.ts";
import { MANIFEST_FILE } from "../../lib/workspace/manifest.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { RUN_FOLDER } from "./run_folder.ts";

const STORE = join(SOURCE, ".cache/tests");
const STORE_URL = new URL("../../.cache/tests/", import.meta.url);
/** A whole version, whose scripts are the shared ones. */
const SHARED = join(STORE, "shared");
/** A source for `init` that has no scripts to copy, and an import map that leads to the shared ones. */
const THIN_SOURCE = join(STORE, "thin");
const STAMP_FILE = join(STORE, "stamp");
const HASH_FILE = join(STORE, "scripts_hash");
const CODE_FOLDERS = ["hooks", "scripts", "lib", "deps"];

/** The variables for the shared scripts' cache. It outlasts a run, and Deno notices changed sources. */
export const SHARED_CACHE: Record<string, string> = {
  DENO_DIR: join(STORE, "deno"),
  // The cache then holds every function compiled, and a short script starts no helper threads.
  DENO_V8_FLAGS: "--no-lazy,--single-threaded",
};

/** The same for installs that have their own scripts. Their paths change with the sources, so it lasts one run. */
export const WHOLE_CACHE: Record<string, string> = { DENO_DIR: join(RUN_FOLDER, "deno") };

/** Hashes everything that the shared install is made from. */
function stampOfSources(): Promise<string> {
  const files = ["hooks", "scripts", "lib", "templates", ".std"]
    .map((name) => join(SOURCE, name))
    .filter(isFolder)
    .flatMap((folder) => [...walkSync(folder, { includeDirs: false })])
    .filter(({ isFile }) => isFile)
    .map(({ path }) => path)
    .sort();
  const texts = [...files, join(SOURCE, "deno.json"), new URL(import.meta.url)]
    .map((path) => `${path}\0${Deno.readTextFileSync(path)}`);
  return digest([Deno.version.deno, ...texts].join("\0"));
}

/**
 * `init` copies the folder that it was loaded from, and passes over links to folders. Deno does not
 * resolve links when it loads a module, so the `init` behind these links finds no code to copy.
 */
function buildThinSource(): void {
  for (const name of CODE_FOLDERS) Deno.mkdirSync(join(THIN_SOURCE, name), { recursive: true });
  for (const { name } of Deno.readDirSync(join(SHARED, "lib"))) {
    Deno.symlinkSync(join(SHARED, "lib", name), join(THIN_SOURCE, "lib", name));
  }
  copyFolder(join(SHARED, "templates"), join(THIN_SOURCE, "templates"));
  const shared = new URL("shared/", STORE_URL);
  const packages = Object.entries(readObject(join(SHARED, IMPORT_MAP))?.imports ?? {});
  const places = [...packages, ...CODE_FOLDERS.map((name) => [`./${name}/`, `./${name}/`])];
  const imports = Object.fromEntries(places.map(([name, place]) => [name, new URL(place, shared)]));
  Deno.writeTextFileSync(join(THIN_SOURCE, IMPORT_MAP), formatJson({ imports }));
}

/** Builds the shared install unless it is up to date. Test files that run at once take turns. */
async function buildIfStale(env: Environment): Promise<void> {
  const stamp = await stampOfSources();
  Deno.mkdirSync(STORE, { recursive: true });
  await withLock(STORE, async () => {
    if (readText(STAMP_FILE) === stamp) return;
    for (const path of [STAMP_FILE, SHARED, THIN_SOURCE]) remove(path);
    await buildVersion(SHARED, env);
    buildThinSource();
    Deno.writeTextFileSync(HASH_FILE, await scriptsHash(SHARED));
    Deno.writeTextFileSync(STAMP_FILE, stamp);
  }, 120);
}

let thinInit: Promise<typeof init> | undefined;

async function loadThinInit(env: Environment): Promise<typeof init> {
  await buildIfStale(env);
  return (await import(`${STORE_URL}thin/lib/install/setup/init.ts`)).init;
}

/** Runs the real `init`, which writes all that it always does except for the copy of the scripts. */
export const initWithSharedScripts: typeof init = async (options, env) => {
  thinInit ??= loadThinInit(env);
  return (await thinInit)(options, env);
};

/** The workspace's data folder. An earlier release keeps the same things in the workspace. */
export function dataOf(root: string): string {
  return readPointer(join(root, DATA_POINTER)) ?? join(root, ".claude/vaultgate");
}

export function scriptsOf(root: string): string {
  return join(dataOf(root), CURRENT);
}

/** Whether the workspace's install runs the shared scripts. A later `init` gives it its own. */
export function usesSharedScripts(root: string): boolean {
  return readText(join(scriptsOf(root), IMPORT_MAP))?.includes('"./hooks/"') ?? false;
}

/** Whether a path is one of those that an install with shared scripts lacks, or has in another form. */
export function isScriptPath(root: string, path: string): boolean {
  return [...CODE_FOLDERS, IMPORT_MAP].some((name) =>
    `${path}/`.startsWith(`${join(scriptsOf(root), name)}/`)
  );
}

/** Makes the workspace's install a whole one, if it is not yet. */
export function stopSharingScripts(root: string): void {
  if (!usesSharedScripts(root)) return;
  const install = scriptsOf(root);
  for (const name of CODE_FOLDERS) copyFolder(join(SHARED, name), join(install, name));
  Deno.copyFileSync(join(SHARED, IMPORT_MAP), join(install, IMPORT_MAP));
  const manifest = join(root, MANIFEST_FILE);
  const scripts = Deno.readTextFileSync(HASH_FILE);
  Deno.writeTextFileSync(manifest, formatJson({ ...readObject(manifest), scripts }));
}
