// Whether the gates can read each repo, and run its check.
import { join } from "@std/path/posix/join";
import { compareVersions } from "../../base/deno_version.ts";
import type { Environment } from "../../base/environment.ts";
import { unlessFailed } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { inheritedVariables, runProgram } from "../../base/programs.ts";
import { isFolder, MIB } from "../../base/read.ts";
import { someOf } from "../../base/text.ts";
import { parseShell, shellQuote } from "../../claude/shell.ts";
import {
  type Checkout,
  checkoutsOf,
  codeFilter,
  snapshotCheckouts,
} from "../../evidence/checkouts/checkouts.ts";
import { git, gitLines } from "../../git/run.ts";
import { LARGE_FILE } from "../../git/store.ts";
import { OLDEST_GH } from "../../shipping/github.ts";
import { CONFIG_FILE, type Repo, type Workspace } from "../../workspace/workspace.ts";
import { findRepos } from "../setup/discover.ts";
import { suggestCheck } from "../setup/suggest_checks.ts";
import { suggestRules } from "../setup/suggest_rules.ts";
import { error, type Finding, ok, REINIT, type Subject, warning } from "./finding.ts";
import { isProgram } from "./shell.ts";

/** Each dispatch and each report waits for a snapshot, so one this slow is felt. */
const SLOW_MS = 4000;

/** The files that are too large to show a reviewer, and are not committed or ignored. */
async function findHugeFiles(workspace: Workspace, checkout: Checkout): Promise<Finding[]> {
  const { root } = checkout.workTree;
  const listed = await git(["ls-files", "-zmo", "--exclude-standard"], {
    cwd: root,
    env: workspace.env,
    deadline: Date.now() + 3 * SLOW_MS,
  });
  const huge = [...new Set(listed.split("\0"))].filter(codeFilter(workspace, checkout))
    .map((path) => ({ path, size: unlessFailed(() => Deno.lstatSync(join(root, path)).size) ?? 0 }))
    .filter(({ size }) => size > LARGE_FILE).sort((a, b) => b.size - a.size)
    .map(({ path, size }) => `"${path}" (${Math.round(size / MIB)} MiB)`);
  if (!huge.length) return [];
  const problem =
    `The repo ${checkout.repo} has files that slow each snapshot, and are too large for a review`;
  return [warning(`${problem}: ${someOf(huge, 3)}. Have git ignore them, or move them out.`)];
}

function adviceFor(cause: string, { workTree: { root } }: Checkout): string {
  if (cause.includes("dubious ownership")) {
    return `It has another owner. Take it over with chown, or run: git config --global --add safe.directory ${
      shellQuote(root)
    }`;
  }
  return `Mend it until "git status" works there and is quick.`;
}

/** Takes a snapshot as a dispatch would, but into the scratch folder. */
async function examineCheckout(workspace: Subject, checkout: Checkout): Promise<Finding[]> {
  const { repo, workTree } = checkout;
  const began = Date.now();
  let cause: string | undefined;
  await unlessFailed(
    () => snapshotCheckouts({ ...workspace, state: workspace.scratch }, [checkout]),
    (why) => cause = why,
  );
  const taken = Date.now() - began;
  const huge = await unlessFailed(() => findHugeFiles(workspace, checkout)) ?? [];
  if (cause) {
    const problem = `The gates cannot read the repo ${repo}, so they refuse its steps.`;
    return [
      error(`${problem} ${cause.replace(/\.?$/, ".")} ${adviceFor(cause, checkout)}`),
      ...huge,
    ];
  }
  const remotes = await gitLines(["remote"], { cwd: workTree.root, env: workspace.env });
  const shipping = remotes.length
    ? `Its remote is ${remotes.join(", ")}.`
    : "It has no remote, so plan:ship only commits there.";
  if (taken <= SLOW_MS) return [ok(`The gates can read the repo ${repo}. ${shipping}`), ...huge];
  const problem = `The repo ${repo} takes ${
    Math.round(taken / 1000)
  } s to snapshot, for each agent.`;
  return [warning(`${problem} Have git ignore what is generated there. ${shipping}`), ...huge];
}

export async function checkRepos(workspace: Subject): Promise<Finding[]> {
  const { root, repos, vault, env } = workspace;
  if (!repos.length) return [error(`The config lists no repo, so no code is gated. ${REINIT}`)];
  if (!await isProgram(env, "git")) {
    return [error('No "git" is on PATH, so the gates refuse every step. Install it.')];
  }
  const checkouts = checkoutsOf(workspace);
  const findings: Finding[] = [];
  for (const { name, path } of repos) {
    const checkout = checkouts.find(({ key }) => key === name);
    if (checkout) findings.push(...await examineCheckout(workspace, checkout));
    else {
      findings.push(warning(
        isFolder(path)
          ? `The repo ${name} is not in git, so its reviewers see no diff. Run "git init" in "${path}".`
          : `The repo ${name} is not at "${path}", so the gates refuse its steps. Bring it back, or correct "repos" in ${CONFIG_FILE}.`,
      ));
    }
  }
  for (const folder of findRepos(root, vault)) {
    if (repos.some(({ path }) => path === realTarget(join(root, folder)))) continue;
    const problem = `The repo "${folder}" is not in the config, so it is not gated.`;
    findings.push(warning(`${problem} Add it to "repos" in ${CONFIG_FILE}.`));
  }
  return findings;
}

/** The program that a shell line starts with, if that can be told without running it. */
function programOf(line: string): string | undefined {
  const word = parseShell(line).at(0)?.words.find((each) => !/^\w+=/.test(each));
  return word && /^[\w./+-]+$/.test(word) ? word : undefined;
}

/** The check is not run, since it may take an hour or change files. */
async function examineCheck({ config, env }: Workspace, { name, path }: Repo): Promise<Finding> {
  const setting = `"checks" in ${CONFIG_FILE}`;
  if (!Object.hasOwn(config.checks, name)) {
    const lead = `The repo ${name} has no default check, so only a step's own is run.`;
    const suggested = suggestCheck(path);
    return suggested
      ? warning(`${lead} Run init --checks to adopt "${suggested}".`)
      : ok(`${lead} To give it one, set ${setting}.`);
  }
  const command = config.checks[name];
  const program = programOf(command);
  return program && !await isProgram(env, program, path)
    ? warning(
      `The check of ${name}, "${command}", cannot pass: "${program}" is not found. Install it, or correct ${setting}.`,
    )
    : ok(`The check of ${name} is "${command}".`);
}

export function checkDefaultChecks(workspace: Workspace): Promise<Finding[]> {
  const present = workspace.repos.filter(({ path }) => isFolder(path));
  return Promise.all(present.map((repo) => examineCheck(workspace, repo)));
}

async function examineGh(env: Environment, scratch: string): Promise<Finding> {
  if (!await isProgram(env, "gh")) {
    return ok(`No "gh" is on PATH, so plan:ship pushes and leaves GitHub's pull requests to you.`);
  }
  const variables = { ...inheritedVariables(env), HOME: scratch, GH_TELEMETRY: "false" };
  const { stdout } = await runProgram("sh", ["-c", "gh --version"], { variables, seconds: 20 });
  const version = /\d+\.\d+\.\d+/.exec(stdout)?.[0];
  if (version && compareVersions(version, OLDEST_GH) < 0) {
    return warning(`gh ${version} is too old for plan:ship. Upgrade to ${OLDEST_GH} or later.`);
  }
  return ok(
    `"gh" is on PATH, for plan:ship to open pull requests with. Its version is ${
      version ?? "unknown"
    }.`,
  );
}

export function checkRunRules({ config, repos }: Workspace): Finding[] {
  if (config.run.allow.length || !suggestRules(repos.map(({ path }) => path)).length) return [];
  const problem =
    '"run.allow" is empty, so the agents of plan:run may be denied the repos\' own commands.';
  return [warning(`${problem} Run init --checks to fill it.`)];
}

/** The programs that shipping and unattended runs start. No gate needs them. */
export async function checkPrograms({ root, config, env, scratch }: Subject): Promise<Finding[]> {
  const { review, notify } = config;
  const configured = {
    "review.second": review.second[0],
    "notify": Array.isArray(notify) ? notify[0] : programOf(notify),
  };
  const findings = [await examineGh(env, scratch)];
  for (const [key, program] of Object.entries(configured)) {
    if (!program || await isProgram(env, program, root)) continue;
    findings.push(
      warning(
        `"${key}" runs "${program}", which is not found. Install it, or correct ${CONFIG_FILE}.`,
      ),
    );
  }
  return findings;
}
