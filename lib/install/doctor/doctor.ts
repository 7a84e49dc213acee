import { compareVersions } from "../../base/deno_version.ts";
import type { Environment } from "../../base/environment.ts";
import { explain, isExpected } from "../../base/errors.ts";
import { inheritedVariables } from "../../base/programs.ts";
import { remove } from "../../base/write.ts";
import { readManifest } from "../../workspace/manifest.ts";
import { openWorkspace } from "../../workspace/workspace.ts";
import { agents, altered, files, hooksLoad, sandbox, trust } from "./files.ts";
import { probe } from "./probe.ts";
import { checks, programs, repos } from "./repos.ts";
import { vault, workingState } from "./vault.ts";
import { type Check, error, type Finding, ok, warning } from "./finding.ts";
import { tempFolder } from "../grant_paths.ts";
import { installAbove } from "../setup/locate.ts";
import { clientVersion } from "../simulation/live_client.ts";

/** The first client that honours `onFailure`. Before it, a hook that hangs lets the call through. */
const OLDEST_CLIENT = "2.1.295";
export const TESTED_CLIENT = "2.1.358";

/** Each check, and how bad it is when it cannot be made. */
const CHECKS: [Check, (message: string) => Finding][] = [
  [files, error],
  [hooksLoad, error],
  [sandbox, warning],
  [agents, error],
  [altered, warning],
  [vault, error],
  [workingState, error],
  [repos, error],
  [checks, warning],
  [programs, warning],
  [trust, warning],
];

async function findingsOf(
  check: () => Finding[] | Promise<Finding[]>,
  onFailure: (message: string) => Finding,
): Promise<Finding[]> {
  try {
    return await check();
  } catch (cause) {
    if (!isExpected(cause)) throw cause;
    return [onFailure(explain(cause))];
  }
}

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
  const workspace = { ...openWorkspace(root, env), root };
  const findings: Finding[] = [];
  for (const [check, onFailure] of CHECKS) {
    findings.push(...await findingsOf(() => check(workspace, manifest, scratch), onFailure));
  }
  const variables = inheritedVariables(env);
  const version = await clientVersion({ program: "claude", home: scratch, variables });
  findings.push(clientFinding(version, live));
  for (const real of workspace.repos.length ? live && version ? [false, true] : [false] : []) {
    findings.push(...await findingsOf(() => probe(workspace, scratch, real), error));
  }
  return findings;
}

/** Checks an install, and proves that its hooks refuse. `live` proves it through the user's client. */
export async function doctor(root: string, env: Environment, live: boolean): Promise<Finding[]> {
  const scratch = Deno.makeTempDirSync({ dir: tempFolder(env), prefix: "vaultgate-doctor-" });
  try {
    return await findingsOf(() => examine(root, env, live, scratch), error);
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
