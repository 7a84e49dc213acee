// An archive of the checkout, without its caches and its history.
import { join } from "@std/path";
import { type Environment, passOn } from "../vault/environment.ts";
import { Failure, Refusal } from "../vault/failure.ts";
import { absolute } from "../vault/paths.ts";
import { isFolder, statOf } from "../vault/read.ts";
import { remove, writeFile } from "../vault/write.ts";
import { copyFolder } from "./copy.ts";
import { tempFolder } from "./grant_paths.ts";
import { SOURCE } from "./source.ts";

const NAME = "vaultgate";
const CONTENTS = [
  "deno.json",
  "README.md",
  ".gitignore",
  ".gitattributes",
  "docs",
  "hooks",
  "lib",
  "scripts",
  "templates",
  "tests",
];

export async function writePackage(file: string, env: Environment): Promise<string> {
  const path = absolute(env.cwd, file, env.home);
  if (!/\.(tar\.gz|tgz)$/.test(path)) {
    throw new Refusal(`Cannot write the package to "${file}": its name must end in .tar.gz.`);
  }
  const missing = CONTENTS.find((name) => !statOf(join(SOURCE, name)));
  if (missing) {
    throw new Failure(
      `Cannot package "${SOURCE}": it has no ${missing}. Run "deno task package" in a checkout.`,
    );
  }
  const stage = Deno.makeTempDirSync({ dir: tempFolder(env), prefix: "vaultgate-package-" });
  try {
    Deno.mkdirSync(join(stage, NAME));
    for (const name of CONTENTS) {
      (isFolder(join(SOURCE, name)) ? copyFolder : Deno.copyFileSync)(
        join(SOURCE, name),
        join(stage, NAME, name),
      );
    }
    const { success, stderr } = await new Deno.Command("tar", {
      args: ["-czf", "package.tgz", NAME],
      cwd: stage,
      clearEnv: true,
      // The tar of macOS would otherwise add a `._` file beside each one.
      env: { ...passOn(env, ["PATH"]), COPYFILE_DISABLE: "1" },
    }).output();
    if (!success) {
      throw new Failure(`Cannot write the package: ${new TextDecoder().decode(stderr).trim()}`);
    }
    writeFile(path, Deno.readFileSync(join(stage, "package.tgz")));
    return path;
  } finally {
    remove(stage);
  }
}
