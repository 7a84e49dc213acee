// Runs the formatters that people run over a repo, with their default settings.
import { CACHE, run, succeeded } from "./workspace.ts";

const PRETTIER = "npm:prettier@3.10.3";

export function denoFmt(w, folder, ...flags) {
  return run(Deno.execPath(), ["fmt", "--no-config", ...flags, "."], {
    cwd: w.path(folder),
    env: { HOME: w.home },
  });
}

export function prettier(w, folder, ...flags) {
  const args = ["run", "-q", "--no-config", "-RWES", PRETTIER, ...flags, "."];
  return run(Deno.execPath(), args, { cwd: w.path(folder), env: { ...CACHE, HOME: w.home } });
}

export async function assertFormatted(w, folder) {
  succeeded(await denoFmt(w, folder, "--check"));
  succeeded(await prettier(w, folder, "--check"));
}
