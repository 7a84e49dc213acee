// Makes a new worktree fit for work: it gets the ignored files that it needs, its submodules and
// its dependencies.
import { resolve } from "@std/path/posix/resolve";
import { digest } from "../base/digest.ts";
import { Failure } from "../base/errors.ts";
import { parentOf } from "../base/paths.ts";
import { isFolder, readText, statOf } from "../base/read.ts";
import { oneLine, splitLines } from "../base/text.ts";
import { writeFile } from "../base/write.ts";
import { checkoutsIn } from "../evidence/checkouts/checkouts.ts";
import { changeOutputs, copiesKey } from "../evidence/checkouts/outputs.ts";
import { FIND_MARKER } from "../evidence/packets/markers.ts";
import { gitAsPerson } from "../git/commit.ts";
import { git, gitSetting, tryGit } from "../git/run.ts";
import { CONFIG_FILE, type Workspace } from "../workspace/workspace.ts";
import { addBaseOutputs } from "./base_outputs.ts";
import { markerOf, type OwnWorktree } from "./layout.ts";
import { explainWrongInstall } from "./python.ts";
import { keepOutOfWork, runScript } from "./scripts.ts";

const INCLUDE_FILE = ".worktreeinclude";

/** A set-up command that ran to its end and failed, or that must not run. */
export class SetUpFailure extends Failure {}

/** For each ecosystem, the files that name its installer. The first that a repo has decides. */
const INSTALLERS: Record<string, string>[] = [
  {
    "pnpm-lock.yaml": "pnpm install --frozen-lockfile",
    "yarn.lock": "yarn install --frozen-lockfile",
    "bun.lock": "bun install --frozen-lockfile",
    "bun.lockb": "bun install --frozen-lockfile",
    "package-lock.json": "npm ci",
    "npm-shrinkwrap.json": "npm ci",
    "deno.lock": "deno install --frozen",
  },
  {
    "uv.lock": "uv sync --frozen",
    "poetry.lock": "poetry install",
    "Pipfile.lock": "pipenv sync --dev",
  },
  { "Gemfile.lock": "bundle install" },
  { "composer.lock": "composer install" },
  { "mix.lock": "mix deps.get" },
];

/** A worktree is set up again when a commit changes one of these. */
const INPUTS = [".gitmodules", "package.json", ...INSTALLERS.flatMap(Object.keys)];

/** The command that a folder's lockfiles call for. `host` is the same folder in the person's checkout. */
export function defaultSetUp(folder: string, host: string): string {
  const commands = INSTALLERS.map((installers) =>
    Object.entries(installers).find(([lockfile]) => statOf(`${folder}/${lockfile}`))?.[1]
  );
  // A library often commits no lockfile, and its packages are then in the person's checkout alone.
  if (statOf(`${folder}/package.json`) && isFolder(`${host}/node_modules`)) {
    commands[0] ??= "npm install --no-package-lock";
  }
  return commands.filter(Boolean).join(" && ");
}

/** The command for each folder. A monorepo's lockfile may be at its top, which is no repo's folder. */
function listCommands(
  workspace: Workspace,
  { root, host, repos }: OwnWorktree,
): Map<string, string> {
  const { setup } = workspace.config;
  const commands = new Map<string, string>();
  for (const { repo, path, folder } of checkoutsIn(workspace, undefined, repos)) {
    const own = resolve(root, folder);
    const isConfigured = Object.hasOwn(setup, repo);
    const atTop = isConfigured ? "" : defaultSetUp(root, host.root);
    if (atTop) commands.set(root, atTop);
    else commands.set(own, isConfigured ? setup[repo].trim() : defaultSetUp(own, path));
  }
  return new Map([...commands].filter(([, command]) => command));
}

/** The ignored files that `.worktreeinclude` lists, and git's hooks if the repo generates them. */
async function listIncluded({ host, hostOptions: options }: OwnWorktree): Promise<string[]> {
  const hooks = await gitSetting("core.hooksPath", options);
  const lines = splitLines(readText(`${host.root}/${INCLUDE_FILE}`) ?? "");
  const patterns = [
    ...lines.map((line) => line.trimEnd()).filter((line) => /^[^#]/.test(line)),
    ...hooks && !/^[~/]/.test(hooks) ? [resolve("/", hooks)] : [],
  ].map((pattern) => `--exclude=${pattern}`);
  const listed = patterns.length ? await git(["ls-files", "-zoi", ...patterns], options) : "";
  if (!listed) return [];
  const { stdout } = await tryGit(["check-ignore", "-z", "--stdin"], { ...options, input: listed });
  return stdout.split("\0").filter((path) => path && !path.endsWith("/"));
}

async function copyIncluded(workspace: Workspace, worktree: OwnWorktree): Promise<void> {
  const paths = await listIncluded(worktree);
  // They may be private, and the rule that ignores them may not be committed.
  await addBaseOutputs(workspace, worktree, paths);
  await changeOutputs(
    workspace,
    copiesKey(worktree.root),
    (known) => [...new Set([...known, ...paths])],
  );
  for (const path of paths) {
    const [from, to] = [worktree.host, worktree].map(({ root }) => `${root}/${path}`);
    if (!statOf(from)?.isFile || statOf(to)) continue;
    // A copy that a full disk cut short must not pass for the file.
    Deno.mkdirSync(parentOf(to), { recursive: true });
    Deno.copyFileSync(from, markerOf(worktree, "copy"));
    Deno.renameSync(markerOf(worktree, "copy"), to);
  }
}

/** Checks out the submodules that the person's checkout has. Their addresses are the person's own choice. */
async function updateSubmodules({ root, host }: OwnWorktree): Promise<void> {
  if (!statOf(`${root}/.gitmodules`)) return;
  const run = (...args: string[]): Promise<string> =>
    gitAsPerson("check out the submodules", args, { ...host, root });
  await run("-c", "protocol.file.allow=always", "submodule", "-q", "update");
  await run("submodule", "-q", "foreach", "git submodule -q update --init --recursive");
}

/**
 * Sets a worktree up, unless it is set up for the commands and the lockfiles that it has now. With
 * `hasWork`, a failure is only a warning, since its cause may be work that an executor can put right.
 * `tree` has the lockfiles, if they are approved and not yet committed.
 */
export async function setUpWorktree(
  workspace: Workspace,
  worktree: OwnWorktree,
  { hasWork = false, tree = "HEAD" } = {},
): Promise<void> {
  const { root, repos, options } = worktree;
  const commands = listCommands(workspace, worktree);
  const inputs = [root, ...commands.keys()].flatMap((folder) =>
    INPUTS.map((name) => `${folder}/${name}`)
  );
  const versions = await git(["ls-tree", tree, "--", ...inputs], options);
  const included = readText(`${worktree.host.root}/${INCLUDE_FILE}`);
  const stamp = await digest(JSON.stringify([[...commands], versions, included]));
  const marker = markerOf(worktree, "set-up");
  if (readText(marker) === stamp) return;
  // No installer can read these until an executor has resolved them.
  if (hasWork && !(await tryGit([...FIND_MARKER, "--", ...inputs], options)).code) return;
  const isFirst = !statOf(markerOf(worktree, "first-set-up"));
  let isComplete = true;
  await keepOutOfWork(workspace, [worktree], async () => {
    await copyIncluded(workspace, worktree);
    if (isFirst) await updateSubmodules(worktree);
    for (const [folder, command] of commands) {
      const harm = await explainWrongInstall(workspace, worktree, folder, command);
      if (harm) throw new SetUpFailure(harm);
      const { failed, log, tail } = await runScript(workspace, command, folder, { isSetUp: true });
      if (!failed) continue;
      const said = oneLine(splitLines(tail).slice(-3).join(" "));
      const place = `the worktree of ${repos.join(", ")}`;
      const problem = `\`${command}\` failed in ${place}: ${said} Its log: ${log}.`;
      if (!hasWork) throw new SetUpFailure(`${problem} ${SET_UP_CURES}`);
      workspace.env.warn(problem);
      isComplete = false;
    }
  });
  if (isFirst) writeFile(markerOf(worktree, "first-set-up"), "");
  if (isComplete) writeFile(marker, stamp);
}

export const SET_UP_CURES: string =
  `Give the repo's command as "setup" in ${CONFIG_FILE}, list the ignored files that it needs in its ${INCLUDE_FILE}, or run with --here.`;
