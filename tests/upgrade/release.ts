// A released vaultgate, taken from the project's history.
import { join } from "@std/path";
import { statOf } from "../../lib/base/read.ts";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { CACHE, run, Scratch, succeeded } from "../support/workspace.ts";

export const RELEASES = ["0510bec", "4550d44"];

/** An unpacked package has no history to take a release from. */
export const NO_HISTORY = !statOf(join(SOURCE, ".git"));

/** Unpacks a release beside the scratch workspace, on the packages that this checkout runs on. */
export async function checkOut(w, commit) {
  const source = join(w.base, commit);
  const unpack = 'mkdir "$2" && git archive -o "$2.tar" "$1" && tar -xf "$2.tar" -C "$2"';
  succeeded(
    await run("sh", ["-c", unpack, "sh", commit, source], { cwd: SOURCE, env: { HOME: w.home } }),
  );
  // Its setup replaces this checkout's adapters with its own, and leaves real packages alone.
  if (statOf(join(SOURCE, ".std"))) copyFolder(join(SOURCE, ".std"), join(source, ".std"));
  succeeded(await w.task(["setup"], { source }));
  // Its init cannot fetch packages through a proxy, so they are cached first.
  const env = { ...CACHE, HOME: w.home };
  succeeded(
    await run(Deno.execPath(), ["cache", "scripts/init.ts", "scripts/doctor.ts"], {
      cwd: source,
      env,
    }),
  );
  return source;
}

/** A workspace of two repos, installed from a release, or from this checkout without one. */
export async function installed(commit) {
  const w = new Scratch();
  await Promise.all(["api", "web"].map((repo) => w.repo(repo)));
  w.source = commit ? await checkOut(w, commit) : SOURCE;
  w.installed = succeeded(await w.task(["init", ".", "--json"], { source: w.source })).json;
  return w;
}
