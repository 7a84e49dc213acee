// Checks an install, and proves that its hooks refuse.
import { compareVersions } from "../../base/deno_version.ts";
import type { Environment } from "../../base/environment.ts";
import { explain, isExpected, unlessFailed } from "../../base/errors.ts";
import { inheritedVariables } from "../../base/programs.ts";
import { remove } from "../../base/write.ts";
import { readManifest } from "../../workspace/manifest.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { tempFolder } from "../grant_paths.ts";
import { installAbove } from "../setup/locate.ts";
import { clientVersion } from "../simulation/live_client.ts";
import {
  checkAgents,
  checkHooks,
  checkSandbox,
  checkScripts,
  checkTemplates,
  checkTrust,
} from "./files.ts";
import { error, type Finding, ok, REINIT, type Subject, warning } from "./finding.ts";
import { probe, probeWorktrees } from "./probe.ts";
import { checkDefaultChecks, checkPrograms, checkRepos, checkRunRules } from "./repos.ts";
import { checkVault, checkWorkingState } from "./vault.ts";
import { checkWorktrees } from "./worktrees.ts";

/** The first client that honours `onFailure`. Before it, a hook that hangs lets the call through. */
const OLDEST_CLIENT = "2.1.295";
export const TESTED_CLIENT = "2.1.358";

type Check = (subject: Subject) => Finding[] | Promise<Finding[]>;

const CHECKS: Check[] = [
  checkScripts,
  checkHooks,
  checkSandbox,
  checkAgents,
  checkTemplates,
  checkVault,
  checkWorkingState,
  checkWorktrees,
  checkRepos,
  checkDefaultChecks,
  checkRunRules,
  checkPrograms,
  checkTrust,
];
/** The gates do not depend on these checks, so one that cannot be made is only a warning. */
const ADVISORY: Check[] = [
  checkSandbox,
  checkTemplates,
  checkDefaultChecks,
  checkPrograms,
  checkTrust,
];

function clientFinding(version: string | undefined, live: boolean): Finding {
  if (!version) {
    return (live ? error : warning)(
      'No "claude" on PATH answers --version, so the client was not checked, and plan:run cannot start it.',
    );
  }
  const compare = (other: string): number => compareVersions(version, other);
  if (compare(OLDEST_CLIENT) < 0) {
    return error(
      `Claude Code ${version} lets a call through when a hook hangs. Upgrade to ${OLDEST_CLIENT} or later.`,
    );
  }
  const hint = compare(TESTED_CLIENT) && !live
    ? ` vaultgate is tested on ${TESTED_CLIENT}; "doctor --live" tests yours.`
    : "";
  return ok(`Claude Code is ${version}.${hint}`);
}

async function examine(
  root: string,
  env: Environment,
  live: boolean,
  scratch: string,
): Promise<Finding[]> {
  const manifest = readManifest(root);
  if (!manifest) {
    const outer = installAbove(root);
    const next = outer ? `It is inside the workspace "${outer}": check that.` : "Run init.";
    return [error(`vaultgate is not installed in "${root}". ${next}`)];
  }
  const workspace = openWorkspace(root, env);
  const { data } = workspace;
  if (!data) {
    const cause = "It was moved or copied, or an earlier vaultgate installed it.";
    return [error(`"${root}" has no data folder of its own. ${cause} ${REINIT}`)];
  }
  const subject = { ...workspace, root, data, manifest, scratch };
  const findings: Finding[] = [];
  const run = async (check: Check): Promise<void> => {
    const level = ADVISORY.includes(check) ? warning : error;
    const found = await unlessFailed(() => check(subject), (cause) => findings.push(level(cause)));
    findings.push(...found ?? []);
  };
  for (const check of CHECKS) await run(check);
  const variables = inheritedVariables(env);
  const version = await clientVersion({ program: "claude", home: scratch, variables });
  findings.push(clientFinding(version, live));
  if (!subject.repos.length) return findings;
  await run(() => probe(subject, false));
  await run(() => probeWorktrees(subject));
  if (live && version) await run(() => probe(subject, true));
  return findings;
}

/** With `live`, the hooks are also tried through the user's own client. */
export async function doctor(root: string, env: Environment, live: boolean): Promise<Finding[]> {
  const scratch = Deno.makeTempDirSync({ dir: tempFolder(env), prefix: "vaultgate-doctor-" });
  try {
    return await examine(root, env, live, scratch);
  } catch (cause) {
    if (!isExpected(cause)) throw cause;
    return [error(explain(cause))];
  } finally {
    remove(scratch);
  }
}

export function describeFindings(findings: Finding[]): string {
  const broken = findings.some(({ level }) => level === "error");
  return [
    ...findings.map(({ level, message }) => `${level.padEnd(8)}${message}`),
    broken
      ? "The install is broken. Do not rely on the gates until the errors are mended."
      : "The gates hold.",
  ].join("\n");
}
