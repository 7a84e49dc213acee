// Starting Deno and loading the modules is most of a script's cost. So the workspaces that follow each
// other in one folder share a process for each set of permissions. The rest of each installed
// command runs as it is.
import { basename, join } from "@std/path";
import { digest } from "../../lib/base/digest.ts";
import { unlessMissing } from "../../lib/base/errors.ts";
import { entryNames, readText } from "../../lib/base/read.ts";
import { remove } from "../../lib/base/write.ts";
import { shellQuote } from "../../lib/claude/shell.ts";
import { CURRENT, GRANTS_FILE, RUNTIME } from "../../lib/install/wiring.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { RUN_FOLDER } from "./run_folder.ts";

/** The variable that gives a script a process of its own, for a test that signals it. */
export const OWN_PROCESS = { OWN_PROCESS: "1" };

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

/** Ends the servers that are still at work for the workspace in `base`, before another takes its place. */
export function endBusyServers(base: string): void {
  for (const name of entryNames(RUN_FOLDER)) {
    if (!name.startsWith(`${basename(base)}-`) || !name.endsWith(".busy")) continue;
    const record = join(RUN_FOLDER, name.replace(/busy$/, "pid"));
    const pid = parseInt(readText(record) ?? "");
    if (pid) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
    for (const file of [record, join(RUN_FOLDER, name)]) remove(file);
  }
}
