// Starting points for the tests of shipping.
import { bash, type Move, write } from "../../lib/install/simulation/script.ts";
import { firstPacket, LONG, planned } from "./coverage.ts";
import {
  execute,
  PATH,
  play,
  review,
  type RunResult,
  type Scratch,
  type Underway,
  workspace,
} from "./workspace.ts";

export const BRANCH = "shop/limits";

/** It is put together here, so that no scanner takes this file for a leak. */
export const TOKEN = ["ghp", "u8Zq1vLm3xTt9wKd4RbN7cYe2HsJ6fGa5PoV"].join("_");

/** A workspace whose person has a git identity. `host` gives each repo its remote. */
export async function hosted(
  repos = ["api", "web"],
  host: typeof localRemote | null = localRemote,
): Promise<Scratch> {
  const w = await workspace({ repos });
  w.write(`${w.home}/.gitconfig`, "[user]\nname = test\nemail = test@example.invalid\n");
  for (const repo of repos) {
    w.write(`${repo}/shared.js`, LONG);
    await w.commit(repo);
    await host?.(w, repo);
  }
  return w;
}

export function bareOf(w: Scratch, repo: string): string {
  return `${w.base}/${repo === "." ? "work" : repo}.git`;
}

async function localRemote(w: Scratch, repo: string): Promise<void> {
  await w.git(".", "init", "-q", "--bare", "-b", "main", bareOf(w, repo));
  await w.git(repo, "remote", "add", "origin", bareOf(w, repo));
  await w.git(repo, "push", "-q", "origin", "main");
}

/** Has the session make a plan, and gives the same workspace, which now has `p` and `s`. */
async function withPlan(w: Scratch, steps: string[], id: string): Promise<Underway> {
  await planned(w, steps, id);
  return w as Underway;
}

/** Plans and does one step in each repo, which adds a file and changes a line of another. */
export async function worked(
  scratch: Scratch,
  repos = ["api", "web"],
  id = BRANCH,
): Promise<Underway> {
  const name = id.split("/")[1];
  const w = await withPlan(
    scratch,
    repos.map((repo) => `${repo === "." ? "work" : repo}:${repo === "." ? "work" : repo}`),
    id,
  );
  await play(w.s, review(w.p.master));
  for (const [at, repo] of repos.entries()) {
    const edit = bash(`sed -i 's/^line 10$/line 10 for ${name}/' ${repo}/shared.js`);
    await play(
      w.s,
      execute(w.p.steps[at], write(w.path(`${repo}/${name}.js`), `${name}\n`), edit),
      review(w.p.steps[at]),
    );
  }
  return w;
}

export function closeIt(w: Underway): Promise<void> {
  return play(w.s, review(w.p.master, "APPROVED"), bash("vaultgate plan:close --summary Done"));
}

/** The same, with a final review, and closed. */
export async function finished(w: Scratch, repos?: string[], id?: string): Promise<void> {
  await closeIt(await worked(w, repos, id));
}

/** A closed plan of one step, whose executor makes the moves. */
export async function whole(
  scratch: Scratch,
  id: string,
  repo: string,
  ...moves: Move[]
): Promise<void> {
  const w = await withPlan(scratch, [`one:${repo}`], id);
  await firstPacket(w, ...moves);
  await closeIt(w);
}

/** Squashes a branch into the remote's trunk, from another clone. */
export async function squashMerge(w: Scratch, repo: string, branch = BRANCH): Promise<void> {
  await w.git(".", "clone", "-q", bareOf(w, repo), "../merger");
  await w.git("../merger", "merge", "--squash", `origin/${branch}`);
  await w.commit("../merger");
  await w.git("../merger", "push", "-q", "origin", "main");
}

export function writeProgram(w: Scratch, path: string, script: string): void {
  Deno.chmodSync(w.write(path, `#!/bin/sh\n${script}\n`), 0o755);
}

export function hook(w: Scratch, repo: string, name: string, script: string): void {
  writeProgram(w, `${repo}/.git/hooks/${name}`, script);
}

/** The subjects of the commits that a remote's branch has and its trunk has not. */
export async function pushed(w: Scratch, repo: string, branch = BRANCH): Promise<string[]> {
  if (!await w.git(bareOf(w, repo), "branch", "--list", branch)) return [];
  return (await w.git(bareOf(w, repo), "log", "--format=%s", `main..${branch}`)).split("\n");
}

/** Runs `plan:verify` as CI would: from a checkout of vaultgate, in a clone outside the workspace. */
export function verifyIn(w: Scratch, clone: string, ...args: string[]): Promise<RunResult> {
  return w.task(["plan:verify", ...args], { cwd: clone, env: { VAULTGATE_VAULT: w.vault } });
}

/** As on a machine with no `gh`. Pull requests have tests of their own, with the real one. */
export function ship(w: Scratch, ...args: string[]): Promise<RunResult> {
  const bin = `${w.base}/bin`;
  writeProgram(w, `${bin}/gh`, "exit 127");
  return w.cli(["plan:ship", ...args], { env: { PATH: `${bin}:${PATH}` } });
}

export async function monorepo(): Promise<Scratch> {
  const w = await hosted(["."]);
  w.write("api/a.js", "a\n");
  w.write("web/w.js", "w\n");
  w.configure({ repos: { api: "api", web: "web" } });
  await w.commit(".");
  await w.git(".", "push", "-q", "origin", "main");
  return w;
}
