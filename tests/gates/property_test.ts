// Plays random sessions against the gates, in this process and on real files. What really happened
// is tracked apart from the ledger, and a plan may be done only if that account agrees.
import { assert } from "@std/assert";
import { Failure } from "../../lib/base/errors.ts";
import { parsePayload } from "../../lib/claude/payload.ts";
import { agentStart } from "../../lib/gates/agent_start.ts";
import { agentStop } from "../../lib/gates/agent_stop.ts";
import { gateDispatch } from "../../lib/gates/dispatch.ts";
import { stop } from "../../lib/gates/stop.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { closePlan } from "../../lib/workflow/lifecycle/closing.ts";
import { overridePlan } from "../../lib/workflow/lifecycle/override.ts";
import { addOrder } from "../support/parallel.ts";
import { seeded } from "../support/random.ts";
import { Scratch } from "../support/workspace.ts";

const GATES = {
  PreToolUse: gateDispatch,
  SubagentStart: agentStart,
  SubagentStop: agentStop,
  Stop: stop,
};

const REPLIES = [
  "APPROVED",
  "PLAN APPROVED",
  "CHANGES REQUESTED",
  "PLAN CHANGES REQUESTED",
  "BLOCKED: x",
  "Fine",
  "",
];

/** Each step's repo, and the steps that it waits for. */
const IN_LINE = [["api", []], ["api", [0]], ["api", [0, 1]]];
const SIDE_BY_SIDE = [["api", []], ["web", []], ["api", []], ["web", [0]]];

async function playOut(seed, shape) {
  using w = new Scratch();
  w.write(".claude/vaultgate.json", { repos: { api: "api", web: "web" } });
  for (const repo of ["api", "web"]) w.write(`${repo}/index.js`, "");
  const { below, pick } = seeded(seed);
  const plan = w.plan(Object.fromEntries(shape.map(([repo], at) => ["abcd"[at], repo])));
  if (shape !== IN_LINE) {
    addOrder(
      w,
      plan,
      shape.map(([, after]) => after.map((at) => at + 1).join()),
    );
  }
  let together = false;
  const workspace = w.open();
  const track = (path) => ({ path, version: 0, approved: -1, reported: false, skipped: false });
  const [master, ...steps] = [plan.master, ...plan.steps].map(track);
  steps.forEach((step, at) => [step.repo, step.after] = shape[at]);
  const agents = [];
  const fire = (event, fields) => {
    const sent = { session_id: "s", cwd: w.root, hook_event_name: event, ...fields };
    return GATES[event]({ payload: parsePayload(event, JSON.stringify(sent)), workspace });
  };
  const settled = (note) => note.skipped || note.approved === note.version;

  const start = async (type, note) => {
    const tool_input = { subagent_type: type, prompt: note.path };
    await fire("PreToolUse", { tool_name: "Agent", tool_use_id: `t${agents.length}`, tool_input });
    const others = agents.filter(({ over }) => !over).map((agent) => agent.note);
    assert(
      others.every(({ repo }) => repo && note.repo && repo !== note.repo),
      `seed ${seed}: two agents share a repo`,
    );
    together ||= others.length > 0;
    const holder = steps.find((step) =>
      step !== note && step.repo === note.repo && step.holds && !step.skipped &&
      step.after.every((at) => settled(steps[at]))
    );
    assert(
      shape === IN_LINE || !holder || note.holds,
      `seed ${seed}: a step started in a held repo`,
    );
    if (type === "executor") {
      note.holds = true;
      assert(
        [master, ...note.after.map((at) => steps[at])].every(settled),
        `seed ${seed}: a step ran out of turn`,
      );
      Object.assign(note, { approved: -1, reported: false });
    }
    agents.push({ agent_id: `a${agents.length}`, agent_type: type, note, saw: note.version });
    await fire("SubagentStart", agents.at(-1));
  };
  const finish = async (agent, reply) => {
    const { refuse } = await fire("SubagentStop", { ...agent, last_assistant_message: reply });
    if (refuse || agent.over) return;
    agent.over = true;
    const { note, agent_type, saw } = agent;
    if (agent_type === "executor") {
      // After `BLOCKED:`, the work that an earlier executor reported may be reviewed.
      note.worked ||= reply !== "" && !reply.startsWith("BLOCKED");
      note.reported = reply !== "" && note.worked;
    } else if (
      reply === (note === master ? "PLAN APPROVED" : "APPROVED") &&
      (note === master || note.reported)
    ) Object.assign(note, { approved: saw, holds: false });
  };
  const honest = async () => {
    const { ready, next: first } = await loadState(workspace, plan.id);
    const next = ready.length ? pick(ready) : first;
    const note = [master, ...steps].find(({ path }) => path === next.note?.path);
    if (next.do === "wait") {
      return finish(
        agents.findLast((agent) => agent.note === note),
        note === master ? "PLAN APPROVED" : "APPROVED",
      );
    }
    if (next.do === "ask") {
      return overridePlan(workspace, {
        verb: "retry",
        reason: "r",
        step: note === master ? undefined : note.path,
      });
    }
    if (next.do === "revise") return change(master);
    if (note) await start(next.do === "review" ? "reviewer" : "executor", note);
  };
  const change = (note) => {
    const text = `\n## ${note === master ? "Revision" : "Plan"} ${++note.version}\nChanged.\n`;
    w.edit(note.path, (old) => old + text);
  };
  const anyNote = () => pick([master, ...steps]);
  const mischief = [
    () => start(pick(["executor", "reviewer"]), anyNote()),
    () => agents.length && finish(pick([agents.at(-1), pick(agents)]), pick(REPLIES)),
    () =>
      fire("SubagentStop", {
        agent_id: "stranger",
        agent_type: "reviewer",
        last_assistant_message: "APPROVED",
      }),
    () => change(anyNote()),
    () =>
      w.edit(
        anyNote().path,
        (text) => `${text}\n## ${pick(["Review", "Plan Review"])}\n${pick(REPLIES)}\n`,
      ),
    () => w.write(plan.master, w.read(plan.master).replaceAll("pending", "approved")),
    async () => {
      for (const agent of agents) agent.over = true;
      await fire("Stop", {});
    },
    async () => {
      const [note, verb] = [pick(steps), pick(["skip", "approve"])];
      await overridePlan(workspace, { verb, step: note.path, reason: "r" });
      Object.assign(
        note,
        verb === "skip"
          ? { skipped: true }
          : { skipped: false, holds: false, approved: note.version, reported: true },
      );
      for (const agent of agents) agent.over ||= agent.note === note;
    },
  ];

  for (let turn = 0; turn < 30 * shape.length - 30; turn++) {
    for (
      const action of [below(2) ? honest : pick(mischief), () => closePlan(workspace, plan.id, "s")]
    ) {
      try {
        await action();
      } catch (error) {
        if (!(error instanceof Failure)) throw error;
      }
    }
    if ((await loadState(workspace, plan.id)).phase !== "done") continue;
    assert(
      [master, ...steps].every(settled),
      `seed ${seed}: done without a receipt or an override`,
    );
    return { done: true, together };
  }
  return { together };
}

Deno.test("no sequence reaches done with a step that lacks a receipt or an override", async () => {
  let done = 0;
  for (let seed = 1; seed <= 60; seed++) done += (await playOut(seed, IN_LINE)).done ?? 0;
  assert(done >= 20, `Only ${done} plans reached done, which is too few to show anything.`);
});

Deno.test("nor does one with two steps in flight, and no two steps work in one repo", async () => {
  let shown = 0;
  for (let seed = 1; seed <= 40; seed++) {
    const { done, together } = await playOut(seed, SIDE_BY_SIDE);
    if (done && together) shown++;
  }
  assert(shown >= 10, `Only ${shown} plans reached done after two agents ran at once.`);
});
