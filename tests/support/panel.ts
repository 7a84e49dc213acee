import { dispatch, type Move, type ToolMove } from "../../lib/install/simulation/script.ts";

/** A well-formed review with a row for each severity given. */
export function reviewOf(...severities: string[]): string {
  const critical = severities.filter((each) => each === "CRITICAL").length;
  return [
    "## Findings\n\n| # | Severity | Finding | Ref |\n|---|---|---|---|",
    ...severities.map((severity, at) =>
      `| ${at + 1} | ${severity} | Finding ${at + 1} is ${severity.toLowerCase()} | Step 1 |`
    ),
    "\n## Details\n",
    ...severities.map((_, at) => `### ${at + 1}. Title\n\nText.\n`),
    `---\nagent: plan-critic\ncritical: ${critical}\nverdict: ${critical ? "FAIL" : "PASS"}\n---`,
  ].join("\n");
}

export const PASS = reviewOf("NOTE");
export const FAIL = reviewOf("WARNING", "CRITICAL");

export const PLAN = `# Plan: Limit checkout calls

## Context

1. Customers retry too fast.

## Steps

1. **Count calls** in \`api/limit.js\`.
   Keep counts per customer.
2. Reset the counts in worker: every minute.

## Verification

1. Run the tests.
`;

export const critic = (path: string, ...replies: Move[]): ToolMove =>
  dispatch("plan-critic", path, ...replies);
