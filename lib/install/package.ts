// An archive of the checkout, without its caches and its history.
import { join } from "@std/path/posix/join";
import type { Environment } from "../base/environment.ts";
import { Failure, Refusal } from "../base/errors.ts";
import { absolute } from "../base/paths.ts";
import { inheritedVariables, runProgram } from "../base/programs.ts";
import { statOf } from "../base/read.ts";
import { remove, writeFile } from "../base/write.ts";
import { SOURCE } from "../workspace/source.ts";
import { copyFolder } from "./setup/copy.ts";
import { tempFolder } from "./grant_paths.ts";

const NAME = "vaultgate";
const FOLDERS = [".claude-plugin", "docs", "hooks", "lib", "scripts", "templates", "tests"];
const FILES = ["deno.json", "README.md", ".gitignore", ".gitattributes"];

export async function writePackage(file: string, env: Environment): Promise<string> {
  const path = absolute(env.cwd, file, env.home);
  if (!/\.(tar\.gz|tgz)$/.test(path)) {
    throw new Refusal(`Cannot write the package to "${file}": its name must end in .tar.gz.`);
  }
  const missing = [...FILES, ...FOLDERS].find((name) => !statOf(join(SOURCE, name)));
  if (missing) {
    throw new Failure(
      `Cannot package "${SOURCE}": it has no ${missing}. Run "deno task package" in a checkout.`,
    );
  }
  const stage = Deno.makeTempDirSync({ dir: tempFolder(env), prefix: "vaultgate-package-" });
  try {
    for (const name of FOLDERS) copyFolder(join(SOURCE, name), join(stage, NAME, name));
    for (const name of FILES) Deno.copyFileSync(join(SOURCE, name), join(stage, NAME, name));
    // The tar of macOS would otherwise add a `._` file beside each one.
    const variables = { ...inheritedVariables(env), COPYFILE_DISABLE: "1" };
    const args = ["-czf", "package.tgz", NAME];
    const { code, stderr } = await runProgram("tar", args, { cwd: stage, variables });
    if (code) throw new Failure(`Cannot write the package: ${stderr.trim()}`);
    writeFile(path, Deno.readFileSync(join(stage, "package.tgz")));
    return path;
  } finally {
    remove(stage);
  }
}
