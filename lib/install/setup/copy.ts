// Gives a workspace its own copy of the scripts, their packages and Deno.
import { walkSync } from "@std/fs/walk";
import { dirname } from "@std/path/posix/dirname";
import { join } from "@std/path/posix/join";
import { relative } from "@std/path/posix/relative";
import { digest } from "../../base/digest.ts";
import type { Environment } from "../../base/environment.ts";
import { isExpected } from "../../base/errors.ts";
import { compactJson } from "../../base/json.ts";
import { isFolder, listFolder, statOf } from "../../base/read.ts";
import { remove, writeFile } from "../../base/write.ts";
import { shellQuote } from "../../claude/shell.ts";
import { SOURCE } from "../../workspace/source.ts";
import { fillTemplate } from "../../workspace/template.ts";
import { INSTALL_FOLDER } from "../../workspace/workspace.ts";
import { launcherScript } from "./launcher.ts";
import { vendorPackages } from "./vendor.ts";
import {
  DEADLINE,
  DENO_CONFIG,
  denoConfig,
  ENV_FILE,
  IMPORT_MAP,
  type Install,
  LAUNCHER,
  RUNTIME,
  WRITABLE,
} from "../wiring.ts";

const EXECUTABLE = 0o755;

/** A link to a file is copied as that file. Other links are passed over. */
export function copyFolder(from: string, to: string): void {
  for (const { path } of walkSync(from, { includeDirs: false })) {
    if (!statOf(path)?.isFile) continue;
    const target = join(to, relative(from, path));
    Deno.mkdirSync(dirname(target), { recursive: true });
    Deno.writeFileSync(target, Deno.readFileSync(path));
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

/** Builds the copy aside and then swaps it in, so that a failure leaves the old one working. */
export async function copyScripts(
  target: Install,
  config: string,
  env: Environment,
): Promise<void> {
  const install = join(target.root, INSTALL_FOLDER);
  const stage = join(install, "staging");
  remove(stage);
  try {
    const fresh = join(stage, "new");
    const vendored = statOf(join(SOURCE, IMPORT_MAP)) !== undefined;
    for (const name of ["hooks", "scripts", "lib", "templates", ...vendored ? ["deps"] : []]) {
      copyFolder(join(SOURCE, name), join(fresh, name));
    }
    if (vendored) Deno.copyFileSync(join(SOURCE, IMPORT_MAP), join(fresh, IMPORT_MAP));
    else await vendorPackages(fresh, env);
    writeFile(join(fresh, DEADLINE), fillTemplate("bin/deadline"), EXECUTABLE);
    writeFile(join(fresh, WRITABLE), fillTemplate("bin/writable"), EXECUTABLE);
    writeFile(join(fresh, ENV_FILE), `export PATH=${shellQuote(install)}/bin:"$PATH"\n`);
    writeFile(join(fresh, DENO_CONFIG), compactJson(denoConfig(target)));
    writeFile(join(fresh, LAUNCHER), launcherScript(target, config), EXECUTABLE);
    // A `"type": "commonjs"` further up would otherwise decide how Deno reads the scripts.
    writeFile(join(fresh, "package.json"), '{ "private": true, "type": "module" }\n');
    writeFile(join(fresh, ".gitignore"), "*\n");
    // Prettier reads no nested ignore file. This has it pass over every file. Its JSON parser never would.
    const skipAll = {
      requirePragma: true,
      overrides: [{ files: ["*.json", ".prettierrc"], options: { parser: "yaml" } }],
    };
    writeFile(join(fresh, ".prettierrc"), JSON.stringify(skipAll));
    placeDeno(join(fresh, RUNTIME));
    for (const { name } of listFolder(fresh)) {
      if (statOf(join(install, name))) Deno.renameSync(join(install, name), join(stage, name));
      Deno.renameSync(join(fresh, name), join(install, name));
    }
  } finally {
    remove(stage);
  }
}

/** One hash for all the code that an install's hooks and commands load. */
export function scriptsHash(install: string): Promise<string> {
  const paths = ["hooks", "scripts", "lib", "deps"].map((name) => `${install}/${name}`)
    .filter(isFolder).flatMap((folder) => [...walkSync(folder, { includeDirs: false })])
    .map(({ path }) => path).filter((path) => /\.(ts|m?js)$/.test(path)).sort();
  return digest(paths.map((path) => Deno.readTextFileSync(path)).join("\0"));
}
