// What `plan:run` takes for steps side by side in one repo, and for a step of a long plan.
import { assertEquals } from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import { hosted } from "../support/shipping.ts";
import { execute, PATH, review, run, succeeded } from "../support/workspace.ts";
import { printTable } from "./measure.ts";

const WAIT_MS = 10_000;
const MEASURED_STEPS = 8;

/** A client that does its step at once, with no model, and stops the run at the step `$UNTIL`. */
const QUICK_CLIENT = `#!/bin/sh
test "$1" = auth && exit
prompt=$(cat)
while [ "$1" != --settings ]; do shift; done
echo '{"hooked":true}' >"\${2%.settings}"
step=$(echo "$prompt" | sed -n 's/^Your step: .*step-\\([0-9]*\\)-.*/\\1/p')
text=APPROVED
case $prompt in *"Review the approach"*) text="PLAN APPROVED" ;; esac
if [ -n "$step" ]; then text=Done; echo x >"api/$step.js"; fi
if [ "\${step:-0}" -ge "$UNTIL" ]; then text="BLOCKED: enough"; fi
echo '{"type":"result","result":"'"$text"'"}'
`;

function waiting(move) {
  const wait = () => new Promise((resolve) => setTimeout(resolve, WAIT_MS, move.agent[0]));
  return { ...move, agent: [wait, ...move.agent.slice(1)] };
}

function work(w, step, at) {
  return [execute(step, write(w.path(`api/real-${at}.js`), "x\n")), review(step)];
}

async function sideBySide({ made, unattended }) {
  const rows = [];
  for (const names of [["a"], ["a", "b", "c"]]) {
    using w = await hosted(["api"]);
    const order = names.flatMap((name) => ["--after", `${name}=`]);
    const { master, steps } = await made(w, names.map((name) => `${name}:api`), order);
    const script = [
      review(master),
      ...steps.flatMap((step, at) => work(w, step, at)),
      review(master, "APPROVED"),
    ];
    const began = performance.now();
    succeeded(await unattended(w, script.map(waiting)));
    const whole = (performance.now() - began) / 1000;
    const entries = w.read(w.p.ledger).trim().split("\n").map((line) => JSON.parse(line));
    const [first, last] = ["review", "committed"].map((kind, at) =>
      Date.parse(entries[at ? "findLast" : "find"]((entry) => entry.kind === kind).at)
    );
    rows.push([(last - first) / 1000, whole]);
  }
  printTable(
    "Independent steps in one repo, when each agent waits ten seconds",
    ["Time", "One step", "Three steps", "Multiple"],
    ["From the plan's approval to the last commit", "The whole run"].map((name, at) => [
      name,
      ...rows.map((row) => `${row[at].toFixed(0)} s`),
      (rows[1][at] / rows[0][at]).toFixed(2),
    ]),
  );
}

/** The CPU seconds that this process's ended children have used. */
async function childrenSeconds() {
  const fields = (await run("cat", [`/proc/${Deno.pid}/stat`])).stdout.split(") ")[1].split(" ");
  return (Number(fields[13]) + Number(fields[14])) / 100;
}

async function longPlans({ made, unattended }) {
  const costs = [];
  for (const length of [10, 100]) {
    using w = await hosted(["api"]);
    await made(w, Array.from({ length }, (_, at) => `s${at + 1}x:api`));
    const first = (length - MEASURED_STEPS) / 2;
    Deno.chmodSync(w.write(`${w.base}/bin/claude`, QUICK_CLIENT), 0o755);
    await w.cli(["plan:run"], { env: { PATH: `${w.base}/bin:${PATH}`, UNTIL: `${first + 1}` } });
    const steps = (await w.status(w.p)).steps.map(({ id }) => `${w.p.folder}/${id}.md`);
    const script = steps.slice(first, first + MEASURED_STEPS).flatMap((step, at) =>
      work(w, step, at)
    );
    const before = await childrenSeconds();
    const result = await unattended(w, [
      ...script,
      execute(steps[first + MEASURED_STEPS], "BLOCKED: enough"),
    ]);
    costs.push((await childrenSeconds() - before) / MEASURED_STEPS);
    const approved = result.json.plans[0].steps.filter(({ state }) => state === "approved");
    assertEquals(approved.length, first + MEASURED_STEPS);
  }
  printTable("CPU for a step in the middle of a plan", ["10 steps", "100 steps", "Multiple"], [
    [...costs.map((each) => `${each.toFixed(2)} s`), (costs[1] / costs[0]).toFixed(2)],
  ]);
}

export async function steps(only) {
  // Loading this installs the client.
  const runner = await import("../e2e/runner.ts");
  if (only !== "long") await sideBySide(runner);
  if (only !== "parallel") await longPlans(runner);
}
