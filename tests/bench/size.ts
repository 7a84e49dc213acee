import { write } from "../../lib/install/simulation/script.ts";
import {
  close,
  execute,
  launch,
  play,
  review,
  run,
  succeeded,
  underway,
} from "../support/workspace.ts";
import { hookCase, ratioTable, table } from "./measure.ts";

/** Both hooks of an executor's shell command, one after the other. */
async function manyRepos() {
  const repos = ["api", ...Array.from({ length: 29 }, (_, at) => `service-${at + 10}`)];
  using w = await underway({ a: "api" }, { repos });
  const agent = await launch(w.s, "executor", w.p.steps[0]);
  const both = (command) => {
    const call = {
      session_id: w.s.session,
      ...agent,
      tool_name: "Bash",
      tool_use_id: "bench",
      tool_input: { command },
    };
    const [before, after] = [["guard", "PreToolUse"], ["shell_result", "PostToolUse"]].map(
      ([script, hook_event_name]) => {
        const { command, input } = hookCase(w, script, { ...call, hook_event_name });
        return `{ ${command}\n} < ${w.write(`${w.base}/${crypto.randomUUID()}`, input)}`;
      },
    );
    return { command: `${before}; ${after}`, expect: /^$/, target: 8 };
  };
  await table(w, "With 30 repos", {
    "An executor's shell command": both("cd api && ls"),
  });
}

/** Each closed plan is a copy of one that really ran. */
async function withClosedPlans(argument) {
  const w = await underway({ a: "api", b: "worker", c: "web" });
  for (const step of w.p.steps) await play(w.s, execute(step), review(step));
  succeeded(await close(w));
  const copies = Array.from({ length: Number(argument) - 1 }, (_, at) => {
    const plans = `${w.vault}/feature-${at >> 1}/plans`;
    return `mkdir -p ${plans}; cp -R ${w.p.folder} ${plans}/task-${at}`;
  });
  succeeded(await run("sh", ["-e"], { input: copies.join("\n") }));
  return w;
}

async function manyPlans(argument) {
  using w = await withClosedPlans(argument);
  using one = await withClosedPlans(1);
  const sessionHooks = (w, name) => ({
    name,
    w,
    cases: {
      "A session's start": hookCase(w, "session_start", { hook_event_name: "SessionStart" }),
      "A session's end": hookCase(w, "session_end", { hook_event_name: "SessionEnd" }),
    },
  });
  await ratioTable("By the number of closed plans", [
    sessionHooks(one, "1"),
    sessionHooks(w, argument),
  ], 1.3);

  const plan = w.plan({ a: "api" }, "shop/next");
  const [step] = plan.steps;
  const session = await w.session();
  await play(session, review(plan.master));
  const state = ["sessions", "receipts"].map((name) => `${w.state}/${name}`);
  const ready = await w.checkpoint([plan.folder, ...state]);
  await play(session, execute(step, write(w.path("api/new.js"), "new\n")));
  const reported = await w.checkpoint([plan.folder, ...state]);
  const dispatch = (subagent_type) =>
    hookCase(w, "dispatch", {
      hook_event_name: "PreToolUse",
      session_id: session.session,
      tool_name: "Agent",
      tool_use_id: "bench",
      tool_input: { subagent_type, prompt: step },
    });
  const start = hookCase(w, "session_start", { hook_event_name: "SessionStart" });

  await table(w, `With ${argument} closed plans of three steps, two to a feature`, {
    "A session's start": { ...start, expect: /shop\/next/, target: 4, cpu: true },
    "Starting a reviewer": {
      ...dispatch("reviewer"),
      before: reported,
      expect: /\+new/,
      target: 7,
      cpu: true,
    },
    "Starting an executor": {
      ...dispatch("executor"),
      before: () => ready().then(() => w.git("api", "clean", "-fq")),
      expect: /Your step/,
      target: 7,
      cpu: true,
    },
  });
}

/** `argument` is how many closed plans the vault has. */
export async function size(argument = "1000") {
  await manyPlans(argument);
  await manyRepos();
}
