// Checks an install, and proves that its hooks refuse.
import { compareVersions } from "../../base/deno_version.ts";
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessFailed } from "../../base/errors.ts";
import { inheritedVariables } from "../../base/programs.ts";
import { remove } from "../../base/write.ts";
import { readManifest } from "../../workspace/manifest.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { tempFolder } from "../grant_paths.ts";
import { installAbove } from "../setup/locate.ts";
import { clientVersion } from "../simulation/live_client.ts";
import { checkAgents, checkTemplates } from "./agents.ts";
import { checkHooks, checkSandbox, checkScripts, checkTrust } from "./files.ts";
import { error, type Finding, ok, REINIT, type Subject, warning } from "./finding.ts";
import { probe, probeWorktrees } from "./probe.ts";
import { checkDefaultChecks, checkPrograms, checkRepos } from "./repos.ts";
import { checkVault, checkWorkingState } from "./vault.ts";
import { checkWorktrees } from "./worktrees.ts";

/** The first client that honours `onFailure`. Before it, a hook that hangs lets the call through. */
const OLDEST_CLIENT = "2.1.295";
export const TESTED_CLIENT = "2.1.358";

/** A check that cannot go on throws, and its message is the last finding. */
type Check = (subject: Subject) => Iterable<Finding> | AsyncIterable<Finding>;

const ESSENTIAL: Check[] = [
  checkScripts,
  checkHooks,
  checkAgents,
  checkVault,
  checkWorkingState,
  checkWorktrees,
  checkRepos,
];
/** The gates do not depend on these checks, so one that cannot be made is only a warning. */
const ADVISORY = [checkSandbox, checkTemplates, checkDefaultChecks, checkPrograms, checkTrust];

function clientFinding(version: string | undefined, live: boolean): Finding {
  if (!version) {
    return (live ? error : warning)(
      'No "claude" on PATH answers --version, so the client was not checked, and plan:run cannot start it.',
    );
  }
  if (compareVersions(version, OLDEST_CLIENT) < 0) {
    return error(
      `Claude Code ${version} lets a call through when a hook hangs. Upgrade to ${OLDEST_CLIENT} or later.`,
    );
  }
  const hint = ` vaultgate is tested on ${TESTED_CLIENT}; "doctor --live" tests yours.`;
  return ok(`Claude Code is ${version}.${version === TESTED_CLIENT || live ? "" : hint}`);
}

function openSubject(root: string, env: Environment, scratch: string): Subject {
  const manifest = readManifest(root);
  if (!manifest) {
    const outer = installAbove(root);
    const next = outer ? `It is inside the workspace "${outer}": check that.` : "Run init.";
    throw new Failure(`vaultgate is not installed in "${root}". ${next}`);
  }
  const workspace = openWorkspace(root, env);
  if (workspace.data) return { ...workspace, root, data: workspace.data, manifest, scratch };
  const cause = "It was moved or copied, or an earlier vaultgate installed it.";
  throw new Failure(`"${root}" has no data folder of its own. ${cause} ${REINIT}`);
}

/** With `live`, the hooks are also tried through the user's own client. */
export async function doctor(root: string, env: Environment, live: boolean): Promise<Finding[]> {
  const scratch = Deno.makeTempDirSync({ dir: tempFolder(env), prefix: "vaultgate-doctor-" });
  const findings: Finding[] = [];
  await unlessFailed(async () => {
    const subject = openSubject(root, env, scratch);
    const run = (check: Check, level = error): Promise<void> =>
      unlessFailed(async () => {
        for await (const finding of check(subject)) findings.push(finding);
      }, (cause) => findings.push(level(cause)));
    for (const check of ESSENTIAL) await run(check);
    for (const check of ADVISORY) await run(check, warning);
    const variables = inheritedVariables(env);
    const version = await clientVersion({ program: "claude", home: scratch, variables });
    findings.push(clientFinding(version, live));
    if (!subject.repos.length) return;
    await run(() => probe(subject, false));
    await run(probeWorktrees);
    if (live && version) await run(() => probe(subject, true));
  }, (cause) => findings.push(error(cause))).finally(() => remove(scratch));
  return findings;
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
