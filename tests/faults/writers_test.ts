// Every writer, killed or out of disk at random moments. FAULT_RUNS=999 tries every moment.
import { assert, assertEquals, assertMatch, assertNotMatch } from "@std/assert";
import { scriptOf } from "../../lib/install/grants.ts";
import { write } from "../../lib/install/simulation/script.ts";
import { isGenerated } from "../../lib/markdown/generated.ts";
import { withoutStateBlock } from "../../lib/plans/notes/state_block.ts";
import { loadState } from "../../lib/plans/store/load.ts";
import { PASS, PLAN } from "../support/panel.ts";
import { seeded } from "../support/random.ts";
import {
  execute,
  launch,
  play,
  review,
  succeeded,
  underway,
  withFault,
} from "../support/workspace.ts";

const RUNS = Number(Deno.env.get("FAULT_RUNS") ?? 5);
const NEW = "acknowledged-text";

const command = (task, ...args) => ({ script: scriptOf(task), args });
const hook = (w, name, hook_event_name, fields) => ({
  script: `hooks/${name}.ts`,
  args: [w.root],
  input: JSON.stringify({
    session_id: w.s.session,
    cwd: w.root,
    prompt_id: w.s.promptId,
    hook_event_name,
    ...fields,
  }),
});
const worked = (w) => play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")));
const planFile = (w) => w.write(`${w.home}/.claude/plans/a.md`, `${PLAN}\n${NEW}\n`);

/** Each prepares a workspace, and gives the script to run. With `says`, that and not NEW shows it done. */
const WRITERS = {
  "plan:new": () => command("plan:new", "a/b", "--goal", NEW, "--step", "one:api:done"),
  "plan:revise": () =>
    command("plan:revise", "--reason", NEW, "--step", "1", "--step", "two:api:done"),
  "plan:block": () => command("plan:block", NEW),
  "plan:override": () => command("plan:override", "approve", "--step", "1", "--reason", NEW),
  async "plan:close"(w) {
    await worked(w);
    await play(w.s, review(w.p.steps[0]));
    return command("plan:close", w.p.id, "--summary", NEW);
  },
  "a dispatch": (w) => ({
    ...hook(w, "dispatch", "PreToolUse", {
      tool_name: "Agent",
      tool_use_id: "t",
      tool_input: { subagent_type: "executor", prompt: w.p.steps[0] },
    }),
    says: "Dispatched the executor",
  }),
  "an executor's report": async (w) =>
    hook(w, "agent_stop", "SubagentStop", {
      ...await launch(w.s, "executor", w.p.steps[0]),
      last_assistant_message: NEW,
    }),
  async "a review"(w) {
    await worked(w);
    return hook(w, "agent_stop", "SubagentStop", {
      ...await launch(w.s, "reviewer", w.p.steps[0]),
      last_assistant_message: `APPROVED\n${NEW}`,
    });
  },
  "a critic's review": async (w) =>
    hook(w, "critic_stop", "SubagentStop", {
      ...await launch(w.s, "plan-critic", planFile(w)),
      last_assistant_message: `saved-review\n${PASS}`,
    }),
  "the mirror": (w) =>
    hook(w, "plan_accepted", "PostToolUse", {
      tool_name: "ExitPlanMode",
      tool_response: { plan: `${PLAN}\n${NEW}`, filePath: "a.md" },
    }),
  "memory:add": () => command("memory:add", "Newer", NEW, "decision", "--supersedes", "Older"),
  "memory:index"(w) {
    w.write("vault/agent-notes/projects/work/Context/by-hand.md", "# Written by hand\n");
    return { ...command("memory:index"), says: "— Written by hand" };
  },
  "decision:new": () => command("decision:new", "api", NEW),
  "contract:new": () => ({ ...command("contract:new", "api", "web"), says: "type: contract" }),
  "wiki:ingest"(w) {
    w.write("source.md", `# Source\n\n${NEW}\n`);
    return command("wiki:ingest", "source.md", "--concept", "Buckets");
  },
  "wiki:add": () => command("wiki:add", "Buckets", NEW),
  "task:add": () => command("task:add", NEW),
  "task:done": () => ({ ...command("task:done", "first"), says: ": first task" }),
};

const NOTES = ["vault", "../home/.claude"];
const linesOf = (w) =>
  new Set(
    NOTES.flatMap((folder) => Object.entries(w.tree(folder)))
      .filter(([path, text]) => !isGenerated(text) && !/vaultgate-tmp$|wiki\/index.md$/.test(path))
      .flatMap(([, text]) => withoutStateBlock(text).replace(/^steps_done: .*\n/m, "").split("\n"))
      .filter((line) => !/^(status|updated_at):|^# Worked on |\[\[step-/.test(line)),
  );

for (const [name, prepare] of Object.entries(WRITERS)) {
  Deno.test(`${name} loses nothing and opens no gate when it is killed or the disk fills`, async () => {
    using w = await underway({ schema: "api" }, { repos: ["api", "web"] });
    succeeded(
      await w.cli(["memory:add", "Older", "Kept text.", "decision"], {
        env: { CLAUDE_CODE_SESSION_ID: w.s.session },
      }),
    );
    w.write("vault/projects/work/tasks.md", "## Next\n- first task\n- second task\n");
    w.write("vault/agent-notes/knowledge/wiki/concepts/buckets.md", "# Buckets\n\nEarlier text.\n");
    w.write(`${w.home}/.claude/plans/other.md`, "# Other\n");
    const { script, args, input, says = name.includes("critic") ? "saved-review" : NEW } =
      await prepare(w);
    const env = name === "plan:override" ? {} : { CLAUDE_CODE_SESSION_ID: w.s.session };
    const attempt = (fault) => withFault(w, fault, script, args, { input, env });
    const restore = await w.checkpoint([...NOTES, w.state]);
    const before = linesOf(w);
    const isDone = () =>
      NOTES.some((folder) =>
        Object.entries(w.tree(folder)).some(([path, text]) =>
          !path.endsWith("-tmp") && text.includes(says)
        )
      );
    assert(!isDone());
    const changes = Number(/changes: (\d+)/.exec(succeeded(await attempt("kill 99999")).stderr)[1]);
    assert(isDone());

    const random = seeded(name.length);
    const moments = Array.from({ length: changes }, (_, at) => at + 1);
    for (let tries = 0; tries < RUNS && moments.length; tries++) {
      const [moment] = moments.splice(random.below(moments.length), 1);
      for (const fault of [`kill ${moment}`, `full ${moment}`]) {
        await restore();
        const { code, stdout, stderr } = await attempt(fault);
        assertNotMatch(stderr, /\n\s+at /, fault);
        if (code !== 137 && !isDone()) assertMatch(stdout + stderr, /No space left/, fault);
        if (code === 0 && !input) assert(isDone(), `${fault} was acknowledged`);
        const after = linesOf(w);
        const lost = [...before].filter((line) =>
          !after.has(line) && !(line === "- first task" && isDone())
        );
        assertEquals(lost, [], fault);
        const { plan, steps: [{ step, phase }] } = await loadState(w.open(), w.p.id);
        assertEquals(plan.damage, undefined, fault);
        if (phase === "approved") assertMatch(w.read(step.path), /## (Review|Override)/, fault);
        // No lock is left, and the same work can be done again.
        if (!isDone()) succeeded(await attempt("kill 99999"));
        assert(isDone(), `${fault}, then a second try`);
      }
    }
  });
}
