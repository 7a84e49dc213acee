// What committing a plan's files costs as their number grows.
import { assertEquals } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { commitStep } from "../../lib/shipping/commits.ts";
import { planned } from "../support/coverage.ts";
import { hosted } from "../support/shipping.ts";
import { execute, play, review, succeeded, type Underway } from "../support/workspace.ts";
import { printTable } from "./measure.ts";

const TARGET = 5;

async function timeCommit(files: number): Promise<number> {
  using w = await hosted(["api"], null) as Underway;
  for (const [key, value] of [["user.name", "test"], ["user.email", "test@example.invalid"]]) {
    await w.git("api", "config", key, value);
  }
  await w.git("api", "config", "gc.auto", "0");
  await planned(w, ["one:api"]);
  const generate = bash(
    `cd api; mkdir src; for at in $(seq ${files}); do echo $at > src/$at.js; done`,
  );
  await play(w.s, review(w.p.master), execute(w.p.steps[0], generate));
  succeeded(await w.cli(["plan:override", "approve", "--step", "1", "--reason", "Generated."]));
  const plan = await loadPlan(w.open(), w.p.id);
  const start = performance.now();
  await commitStep(w.open(), plan, plan.steps[0]);
  const elapsed = performance.now() - start;
  assertEquals((await w.git("api", "diff", "--name-only", "main..HEAD")).split("\n").length, files);
  return elapsed;
}

export async function commits(): Promise<void> {
  const few = await timeCommit(4000);
  const many = await timeCommit(16_000);
  const ratio = many / few;
  printTable("Commits", ["Case", "4,000 files", "16,000 files", "Ratio", "Target"], [[
    "Committing an approved step",
    `${few.toFixed(0)} ms`,
    `${many.toFixed(0)} ms`,
    ratio.toFixed(2),
    `${TARGET}${ratio > TARGET ? " MISSED" : ""}`,
  ]]);
}
