// A released vaultgate, taken from the project's history.
import { join } from "@std/path";
import { withLock } from "../../lib/base/lock.ts";
import { statOf } from "../../lib/base/read.ts";
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { RUN_FOLDER } from "../support/run_folder.ts";
import { CACHE, run, Scratch, succeeded } from "../support/workspace.ts";

export const RELEASES = ["0510bec", "4550d44"];

/** An unpacked package has no history to take a release from. */
export const NO_HISTORY = !statOf(join(SOURCE, ".git"));

/** Gives the folder of a release, which the tests of one run share. */
export async function checkOut(w, commit) {
  const source = join(RUN_FOLDER, commit);
  await withLock(RUN_FOLDER, () => statOf(source) || unpackRelease(w, commit, source), 300);
  return source;
}

/** Unpacks a release, on the packages that this checkout runs on. */
async function unpackRelease(w, commit, source) {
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
}

/** A workspace of two repos, installed from a release, or from this checkout without one. */
export async function installed(commit) {
  const w = new Scratch();
  await Promise.all(["api", "web"].map((repo) => w.repo(repo)));
  if (!commit) w.fixDataFolder();
  w.source = commit ? await checkOut(w, commit) : SOURCE;
  w.installed = succeeded(await w.task(["init", ".", "--json"], { source: w.source })).json;
  return w;
}
