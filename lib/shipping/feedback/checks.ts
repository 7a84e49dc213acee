// What a pull request's checks call for: a wait, a second try, a fix or the person.
import { remove } from "../../base/write.ts";
import type { Forge } from "../forge.ts";
import { type Check, readFailures, saveLog, VERIFY_CHECK } from "./api.ts";
import type { BranchStanding } from "./branch.ts";
import type { OpenFinding } from "./comments.ts";
import { excerptLog } from "./logs.ts";

export interface SortedChecks {
  findings: OpenFinding[];
  /** The failed runs of GitHub Actions. */
  failedRuns: string[];
  /** The runs of the `verify` action that failed, though the branch is approved. */
  refusedProofs: string[];
  /** What no change to the branch can mend. */
  problems: string[];
}

async function describeCheck(state: string, forge: Forge, { job, url }: Check): Promise<string> {
  const file = Deno.makeTempFileSync({ dir: state, prefix: "log-" });
  try {
    if (!job || !await saveLog(forge, job, file)) return `Its log cannot be read from here: ${url}`;
    return `From its log:\n${await excerptLog(Deno.openSync(file).readable)}`;
  } finally {
    remove(file);
  }
}

/** `state` takes temporary files. */
export async function sortChecks(
  state: string,
  forge: Forge,
  checks: Check[],
  { head, base, unreviewed }: BranchStanding,
): Promise<SortedChecks> {
  const { proofs = [], failed = [] } = Object.groupBy(
    checks.filter((check) => check.state === "failed"),
    ({ name }) => name === VERIFY_CHECK ? "proofs" : "failed",
  );
  const unproven = unreviewed.length ? [] : proofs;
  const failsOnBase = failed.length ? await readFailures(forge, base) : () => false;
  const own = failed.filter((check) => !failsOnBase(check));
  const held = checks.filter((check) => check.state === "held");
  return {
    findings: [...Map.groupBy(own, ({ name }) => name).values()].map(([check]) => ({
      id: `${head} ${check.name}`,
      title: `The check "${check.name}" fails`,
      source: check.name,
      describe: () => describeCheck(state, forge, check),
    })),
    failedRuns: [...new Set(own.flatMap(({ run }) => run ?? []))],
    refusedProofs: unproven.flatMap(({ run }) => run ?? []),
    problems: [
      ...failed.filter((check) => !own.includes(check)).map(({ name, url }) =>
        `The check "${name}" fails on the base too, so it is left: ${url}`
      ),
      ...unproven.map(({ url }) => `The branch is approved, and its statement was refused: ${url}`),
      ...held.map(({ name, url }) => `The check "${name}" did not run to its end: ${url}`),
    ],
  };
}
