// What the commands `plan:run` and `plan:fix` share.
import { type Flags, positiveNumber, wholeNumber } from "../cli/arguments.ts";
import type { Result } from "../cli/command.ts";
import type { Limits } from "./bounds.ts";
import { reportText, type RunReport } from "./report.ts";

export const BOUND_FLAGS = {
  "jobs": "text",
  "budget": "text",
  "hours": "text",
  "no-wait": "switch",
} as const;

export function readBounds(flags: Partial<Flags<typeof BOUND_FLAGS>>): Limits {
  return {
    jobs: wholeNumber(flags.jobs ?? "3", "jobs"),
    budget: positiveNumber(flags.budget, "budget"),
    hours: positiveNumber(flags.hours, "hours"),
    wait: !flags["no-wait"],
  };
}

export function resultOfRun(report: RunReport): Result {
  return {
    text: reportText(report),
    json: { ...report, stopped: report.stopped ?? null },
    code: report.stopped ? 2 : 0,
  };
}
