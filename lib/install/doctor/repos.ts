// Whether the gates can read each repo, and run its check.
import { join } from "@std/path/posix/join";
import { compareVersions } from "../../base/deno_version.ts";
import { Failure, unlessFailed } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { inheritedVariables, runProgram } from "../../base/programs.ts";
import { isFolder, MIB } from "../../base/read.ts";
import { someOf } from "../../base/text.ts";
import { parseShell, shellQuote } from "../../claude/shell.ts";
import { type Checkout, checkoutsOf, codeFilter } from "../../evidence/checkouts/checkouts.ts";
import { snapshotCheckouts } from "../../evidence/checkouts/snapshots.ts";
import { gitLines, gitPaths } from "../../git/run.ts";
import { LARGE_FILE } from "../../git/store.ts";
import { OLDEST_GH } from "../../shipping/github.ts";
import { CONFIG_FILE } from "../../workspace/workspace.ts";
import { findRepos } from "../setup/discover.ts";
import { suggestCheck } from "../setup/suggest_checks.ts";
import { suggestRules } from "../setup/suggest_rules.ts";
import { error, type Finding, ok, REINIT, type Subject, warning } from "./finding.ts";
import { isProgram } from "./shell.ts";

/** Each dispatch and each report waits for a snapshot, so one this slow is felt. */
const SLOW_MS = 4000;

/** The files that are too large to show a reviewer, and are not committed or ignored. */
async function findHugeFiles(workspace: Subject, checkout: Checkout): Promise<string[]> {
  const { root } = checkout.workTree;
  const options = { cwd: root, env: workspace.env, deadline: Date.now() + 3 * SLOW_MS };
  const listed = await gitPaths(["ls-files", "-zmo", "--exclude-standard"], options);
  return [...new Set(listed)].filter(codeFilter(workspace, checkout))
    .map((path) => ({ path, size: unlessFailed(() => Deno.lstatSync(join(root, path)).size) ?? 0 }))
    .filter(({ size }) => size > LARGE_FILE).sort((a, b) => b.size - a.size)
    .map(({ path, size }) => `"${path}" (${Math.round(size / MIB)} MiB)`);
}

/** Takes a snapshot as a dispatch would, but into the scratch folder. */
async function trySnapshot(workspace: Subject, checkout: Checkout): Promise<Finding> {
  const { repo, workTree: { root } } = checkout;
  const began = Date.now();
  let cause: string | undefined;
  await unlessFailed(
    () => snapshotCheckouts({ ...workspace, state: workspace.scratch }, [checkout]),
    (why) => cause = why.replace(/\.?$/, "."),
  );
  const taken = Date.now() - began;
  if (cause) {
    const trust = `git config --global --add safe.directory ${shellQuote(root)}`;
    const advice = cause.includes("dubious ownership")
      ? `It has another owner. Take it over with chown, or run: ${trust}`
      : 'Mend it until "git status" works there and is quick.';
    const problem = `The gates cannot read the repo ${repo}, so they refuse its steps.`;
    return error(`${problem} ${cause} ${advice}`);
  }
  const remotes = await gitLines(["remote"], { cwd: root, env: workspace.env });
  const shipping = remotes.length
    ? `Its remote is ${remotes.join(", ")}.`
    : "It has no remote, so plan:ship only commits there.";
  if (taken <= SLOW_MS) return ok(`The gates can read the repo ${repo}. ${shipping}`);
  const problem = `The repo ${repo} takes ${Math.round(taken / 1000)} s to snapshot`;
  return warning(
    `${problem}, for each agent. Have git ignore what is generated there. ${shipping}`,
  );
}

export async function* checkRepos(workspace: Subject): AsyncIterable<Finding> {
  const { root, repos, vault, env } = workspace;
  if (!repos.length) throw new Failure(`The config lists no repo, so no code is gated. ${REINIT}`);
  if (!await isProgram(env, "git")) {
    throw new Failure('No "git" is on PATH, so the gates refuse every step. Install it.');
  }
  const checkouts = checkoutsOf(workspace);
  for (const { name, path } of repos) {
    const checkout = checkouts.find(({ key }) => key === name);
    if (!checkout) {
      yield warning(
        isFolder(path)
          ? `The repo ${name} is not in git, so its reviewers see no diff. Run "git init" in "${path}".`
          : `The repo ${name} is not at "${path}", so the gates refuse its steps. Bring it back, or correct "repos" in ${CONFIG_FILE}.`,
      );
      continue;
    }
    yield await trySnapshot(workspace, checkout);
    const huge = await unlessFailed(() => findHugeFiles(workspace, checkout));
    if (!huge?.length) continue;
    yield warning(
      `The repo ${name} has files that slow each snapshot, and are too large for a review: ` +
        `${someOf(huge, 3)}. Have git ignore them, or move them out.`,
    );
  }
  for (const folder of findRepos(root, vault)) {
    if (repos.some(({ path }) => path === realTarget(join(root, folder)))) continue;
    const problem = `The repo "${folder}" is not in the config, so it is not gated.`;
    yield warning(`${problem} Add it to "repos" in ${CONFIG_FILE}.`);
  }
}

/** The program that a shell line starts with, if that can be told without running it. */
function programOf(line: string): string | undefined {
  const word = parseShell(line).at(0)?.words.find((each) => !/^\w+=/.test(each));
  return word && /^[\w./+-]+$/.test(word) ? word : undefined;
}

/** No check is run, since it may take an hour or change files. */
export async function* checkDefaultChecks({ config, repos, env }: Subject): AsyncIterable<Finding> {
  const setting = `"checks" in ${CONFIG_FILE}`;
  for (const { name, path } of repos.filter(({ path }) => isFolder(path))) {
    if (!Object.hasOwn(config.checks, name)) {
      const lead = `The repo ${name} has no default check, so only a step's own is run.`;
      const suggested = suggestCheck(path);
      if (suggested) yield warning(`${lead} Run init --checks to adopt "${suggested}".`);
      else yield ok(`${lead} To give it one, set ${setting}.`);
      continue;
    }
    const command = config.checks[name];
    const program = programOf(command);
    if (program && !await isProgram(env, program, path)) {
      const problem = `The check of ${name}, "${command}", cannot pass: "${program}" is not found.`;
      yield warning(`${problem} Install it, or correct ${setting}.`);
    } else yield ok(`The check of ${name} is "${command}".`);
  }
  if (!config.run.allow.length && suggestRules(repos.map(({ path }) => path)).length) {
    const risk = "the agents of plan:run may be denied the repos' own commands";
    yield warning(`"run.allow" is empty, so ${risk}. Run init --checks to fill it.`);
  }
}

async function examineGh({ env, scratch }: Subject): Promise<Finding> {
  if (!await isProgram(env, "gh")) {
    return ok(`No "gh" is on PATH, so plan:ship pushes and leaves GitHub's pull requests to you.`);
  }
  const variables = { ...inheritedVariables(env), HOME: scratch, GH_TELEMETRY: "false" };
  const { stdout } = await runProgram("sh", ["-c", "gh --version"], { variables, seconds: 20 });
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (version && compareVersions(version, OLDEST_GH) < 0) {
    return warning(`gh ${version} is too old for plan:ship. Upgrade to ${OLDEST_GH} or later.`);
  }
  const found = '"gh" is on PATH, for plan:ship to open pull requests with.';
  return ok(`${found} Its version is ${version ?? "unknown"}.`);
}

/** The programs that shipping and unattended runs start. No gate needs them. */
export async function* checkPrograms(workspace: Subject): AsyncIterable<Finding> {
  const { root, env, config: { review, notify } } = workspace;
  yield await examineGh(workspace);
  const configured = {
    "review.second": review.second[0],
    "notify": Array.isArray(notify) ? notify[0] : programOf(notify),
  };
  for (const [key, program] of Object.entries(configured)) {
    if (!program || await isProgram(env, program, root)) continue;
    const advice = `Install it, or correct ${CONFIG_FILE}.`;
    yield warning(`"${key}" runs "${program}", which is not found. ${advice}`);
  }
}
