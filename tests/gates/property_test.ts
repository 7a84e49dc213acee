// Plays random sessions against the gates, in this process and on real files. What really happened
// is tracked apart from the ledger, and a plan may be done only if that account agrees.
import { assert } from "@std/assert";
import { parsePayload } from "../../lib/claude/payload.ts";
import { agentStarted } from "../../lib/gates/agents.ts";
import { gateDispatch } from "../../lib/gates/dispatch.ts";
import { fileReport } from "../../lib/gates/filing.ts";
import { inKnownSession } from "../../lib/plans/scene.ts";
import { gateStop } from "../../lib/gates/stop.ts";
import { closePlan } from "../../lib/plans/closing.ts";
import { overridePlan } from "../../lib/plans/override.ts";
import { loadState } from "../../lib/plans/store.ts";
import { Failure } from "../../lib/vault/failure.ts";
import { seeded } from "../support/random.ts";
import { Scratch } from "../support/workspace.ts";

const REPLIES = [
  "APPROVED",
  "PLAN APPROVED",
  "CHANGES REQUESTED",
  "PLAN CHANGES REQUESTED",
  "BLOCKED: x",
  "Fine",
  "",
];

async function playOut(seed) {
  using w = new Scratch();
  w.write(".claude/vaultgate.json", { repos: { api: "api" } });
  const { below, pick } = seeded(seed);
  const plan = w.plan({ a: "api", b: "api", c: "api" });
  const workspace = w.open();
  const track = (path) => ({ path, version: 0, approved: -1, reported: false, skipped: false });
  const [master, ...steps] = [plan.master, ...plan.steps].map(track);
  const agents = [];
  const payload = (fields) =>
    parsePayload(JSON.stringify({ session_id: "s", cwd: w.root, hook_event_name: "x", ...fields }));
  const fire = (handler, fields) => inKnownSession(workspace, payload(fields), handler);
  const settled = (note) => note.skipped || note.approved === note.version;

  const start = async (type, note) => {
    const tool_input = { subagent_type: type, prompt: note.path };
    await gateDispatch(
      payload({ tool_name: "Agent", tool_use_id: `t${agents.length}`, tool_input }),
      () => workspace,
    );
    if (type === "executor") {
      assert(
        [master, ...steps.slice(0, steps.indexOf(note))].every(settled),
        `seed ${seed}: a step ran out of turn`,
      );
      Object.assign(note, { approved: -1, reported: false });
    }
    agents.push({ agent_id: `a${agents.length}`, agent_type: type, note, saw: note.version });
    await fire(agentStarted, agents.at(-1));
  };
  const finish = async (agent, reply) => {
    const { refuse } = await fire(fileReport, { ...agent, last_assistant_message: reply });
    if (refuse || agent.over) return;
    agent.over = true;
    const { note, agent_type, saw } = agent;
    if (agent_type === "executor") note.reported = reply !== "" && !reply.startsWith("BLOCKED");
    else if (
      reply === (note === master ? "PLAN APPROVED" : "APPROVED") &&
      (note === master || note.reported)
    ) note.approved = saw;
  };
  const honest = async () => {
    const { next } = await loadState(workspace, plan.id);
    const note = [master, ...steps].find(({ path }) => path === next.note?.path);
    if (next.do === "wait") {
      return finish(agents.at(-1), note === master ? "PLAN APPROVED" : "APPROVED");
    }
    if (next.do === "ask") return overridePlan(workspace, { verb: "retry", reason: "r" });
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
      fire(fileReport, {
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
      await fire(gateStop, {});
    },
    async () => {
      const [note, verb] = [pick(steps), pick(["skip", "approve"])];
      await overridePlan(workspace, { verb, step: note.path, reason: "r" });
      Object.assign(
        note,
        verb === "skip"
          ? { skipped: true }
          : { skipped: false, approved: note.version, reported: true },
      );
      for (const agent of agents) agent.over ||= agent.note === note;
    },
  ];

  for (let turn = 0; turn < 60; turn++) {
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
    return true;
  }
  return false;
}

Deno.test("no sequence reaches done with a step that lacks a receipt or an override", async () => {
  let done = 0;
  for (let seed = 1; seed <= 60; seed++) done += await playOut(seed);
  assert(done >= 20, `Only ${done} plans reached done, which is too few to show anything.`);
});
