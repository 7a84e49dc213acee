// Runs the formatters that people run over a repo, with their default settings.
import { copyFolder } from "../../lib/install/setup/copy.ts";
import { CACHE, run, type RunResult, type Scratch, succeeded } from "./workspace.ts";

const PRETTIER = "npm:prettier@3.10.3";

export function denoFmt(w: Scratch, folder: string, ...flags: string[]): Promise<RunResult> {
  return run(Deno.execPath(), ["fmt", "--no-config", ...flags, "."], {
    cwd: w.path(folder),
    env: { HOME: w.home },
  });
}

export function prettier(w: Scratch, folder: string, ...flags: string[]): Promise<RunResult> {
  const args = ["run", "-q", "--no-config", "-RWES", PRETTIER, ...flags, "."];
  return run(Deno.execPath(), args, { cwd: w.path(folder), env: { ...CACHE, HOME: w.home } });
}

export async function assertFormatted(w: Scratch, folder: string): Promise<void> {
  succeeded(await denoFmt(w, folder, "--check"));
  succeeded(await prettier(w, folder, "--check"));
}

/** Puts Prettier in the workspace's `node_modules`, from Deno's cache. */
export async function installPrettier(w: Scratch): Promise<void> {
  const options = { cwd: w.home, env: { ...CACHE, HOME: w.home } };
  const info = await run(Deno.execPath(), ["info", "--json", "--no-config", PRETTIER], options);
  const [{ localPath }] = Object.values<{ localPath: string }>(succeeded(info).json.npmPackages);
  copyFolder(localPath, w.path("node_modules/prettier"));
}

/** Makes the workspace's top a code repo, so that the notes in its vault are written for formatters. */
export async function putVaultInRepo(w: Scratch): Promise<void> {
  await w.git(".", "init", "-q");
}
