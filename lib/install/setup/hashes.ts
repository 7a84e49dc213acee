// Hashes that tell whether an installed file is still as `init` wrote it.
import { walkSync } from "@std/fs/walk";
import { digest } from "../../base/digest.ts";
import { isFolder } from "../../base/read.ts";
import { splitLines } from "../../base/text.ts";

/** A template's hash. Line endings and the space around the text make no difference. */
export function textHash(text: string): Promise<string> {
  return digest(splitLines(text.trim()).join("\n"));
}

/** One hash for all the code that an install's hooks and commands load. */
export function scriptsHash(install: string): Promise<string> {
  const paths = ["hooks", "scripts", "lib", "deps"].map((name) => `${install}/${name}`)
    .filter(isFolder).flatMap((folder) => [...walkSync(folder, { includeDirs: false })])
    .map(({ path }) => path).filter((path) => /\.(ts|m?js)$/.test(path)).sort();
  return digest(paths.map((path) => Deno.readTextFileSync(path)).join("\0"));
}
