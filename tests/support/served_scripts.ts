// Starting Deno and loading the modules is most of a script's cost. So the workspaces that follow each
// other in one folder share a process for each set of permissions. The rest of each installed
// command runs as it is.
import { basename, join } from "@std/path";
import { digest } from "../../lib/base/digest.ts";
import { unlessMissing } from "../../lib/base/errors.ts";
import { entryNames, readText, statOf } from "../../lib/base/read.ts";
import { remove } from "../../lib/base/write.ts";
import { shellQuote } from "../../lib/claude/shell.ts";
import { CURRENT, GRANTS_FILE, RUNTIME } from "../../lib/install/wiring.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { RUN_FOLDER } from "./run_folder.ts";

/** A server holds about 80 MB, so one that has not been asked for this long is ended. */
const IDLE_MS = 15_000;

/** Puts the relay in the place of Deno in a data folder, for the workspace that is in `base`. */
export async function serveScripts(data: string, base: string): Promise<void> {
  const settings = {
    deno: Deno.execPath(),
    serve: join(SOURCE, "tests/support/script_server.ts"),
    slot: join(RUN_FOLDER, basename(base)),
    grants: await digest(Deno.readTextFileSync(join(data, GRANTS_FILE))),
  };
  const lines = Object.entries(settings).map(([name, value]) => `${name}=${shellQuote(value)}`);
  const relay = `. ${shellQuote(join(SOURCE, "tests/support/relay.sh"))}`;
  const runtime = join(data, CURRENT, RUNTIME);
  // It is a hard link to the Deno that runs the tests, so it must not be written to.
  remove(runtime);
  Deno.writeTextFileSync(runtime, ["#!/bin/sh", ...lines, relay].join("\n"), { mode: 0o755 });
}

/** Marks a server busy, as the relay does. Gives false if it already is. */
function reserve(server: string): boolean {
  try {
    Deno.writeTextFileSync(`${server}.busy`, "", { createNew: true });
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return false;
    throw error;
  }
}

/** Ends the idle servers, and those still at work for the workspace in `base`, which is being removed. */
export function endServers(base: string): void {
  for (const name of entryNames(RUN_FOLDER).filter((each) => each.endsWith(".pid"))) {
    const server = join(RUN_FOLDER, name.slice(0, -".pid".length));
    const isLeftOver = name.startsWith(`${basename(base)}-`) && statOf(`${server}.busy`);
    const isIdle = Date.now() - Number(statOf(`${server}.words`)?.mtime) > IDLE_MS;
    if (!isLeftOver && !(isIdle && reserve(server))) continue;
    const pid = parseInt(readText(`${server}.pid`) ?? "");
    if (pid) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
    for (const ending of ["pid", "busy"]) remove(`${server}.${ending}`);
  }
}
