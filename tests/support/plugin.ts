import { join } from "@std/path";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { checkout, run, type Scratch, succeeded } from "./workspace.ts";

/** A fresh copy of this checkout with its plugin, so that setup writes nothing in the real one. */
export function pluginCheckout(w: Scratch): string {
  const source = checkout(w);
  copyFolder(join(SOURCE, ".claude-plugin"), join(source, ".claude-plugin"));
  return source;
}

/** A PATH that has the named programs, and no others. */
export async function pathWith(w: Scratch, names: string[]): Promise<string> {
  const folder = Deno.makeTempDirSync({ dir: w.base });
  const link = 'for name; do ln -s "$(command -v "$name")" .; done';
  const real = names.filter((name) => name !== "deno");
  succeeded(
    await run("sh", ["-ec", link, "sh", "sh", "sed", "sort", "head", ...real], {
      cwd: folder,
    }),
  );
  if (names.includes("deno")) Deno.symlinkSync(Deno.execPath(), join(folder, "deno"));
  return folder;
}
