import { remove } from "../../lib/base/write.ts";
import { FOLDERS } from "../../lib/knowledge/records/layout.ts";
import { readSession } from "../../lib/workflow/session.ts";
import { seeded } from "../support/random.ts";
import { succeeded, underway } from "../support/workspace.ts";
import { loopCases } from "./loop.ts";
import { hookCase, table } from "./measure.ts";

/** Notes of about 1 KB in one project, from 20,000 words of which a few are very common. */
export function fillVault(w, size) {
  const { below, pick } = seeded(1);
  const word = () => `w${Math.floor(20_000 ** (below(1e6) / 1e6)).toString(36)}x`;
  const words = (length) => Array.from({ length }, word).join(" ");
  for (let at = 0; at < size; at++) {
    const [type, folder] = pick(Object.entries(FOLDERS));
    const created = new Date(Date.UTC(2024, 0, 1) + at * 300_000).toISOString().slice(0, 19);
    w.write(
      `vault/agent-notes/projects/api/${folder}/${created.slice(0, 10)}_note-${at}.md`,
      `---\ncreated_at: ${created}Z\ntype: ${type}\nproject: api\n---\n\n# ${words(6)}\n\n${
        [60, 70, 70].map(words).join("\n\n")
      }\n\nSee \`src/file-${at % 2000}.js\`.\n\n## Related\n`,
    );
  }
}

const SIZES = [1000, 10_000, 100_000];
/** The targets are set for this size. */
const TARGET_SIZE = 10_000;

async function memoryAt(size) {
  using w = await underway();
  fillVault(w, size);
  succeeded(await w.cli(["memory:index"]));
  const target = (multiple) => size === TARGET_SIZE ? multiple : undefined;
  const cli = (args, expect) => ({ command: `${w.launcher} ${args}`, cwd: "api", expect });
  // A case that reads every note takes seconds, and varies little.
  const runs = size > TARGET_SIZE ? 1 : 3;
  const question = "why is w2x w1fx w9zx before w3a1x?";
  const search = {
    ...cli(`memory:search "${question}"`, /note-/),
    runs: size > TARGET_SIZE ? 5 : undefined,
  };
  const index = `${w.state}/search`;
  const read = (path) =>
    hookCase(w, "read", {
      hook_event_name: "PostToolUse",
      tool_name: "Read",
      tool_input: { file_path: w.path(path) },
    });
  const prompt = (text) =>
    hookCase(w, "prompt_memory", { hook_event_name: "UserPromptSubmit", prompt: text });
  const forget = () => remove(`${w.state}/sessions/bench/offered`);
  const subagent = (agent) =>
    hookCase(w, "agent_memory", {
      hook_event_name: "SubagentStart",
      session_id: w.s.session,
      ...agent,
    });
  const save = async (...args) =>
    succeeded(await w.cli(["memory:add", ...args, "--json"], { cwd: "api" })).json.path;
  const [plain, anchored] = [await save("Plain", "A body"), await save("Cites", "`index.js`")];
  w.write("api/index.js", "changed\n");
  await save("Leases expire early", "Renew them.");
  w.edit(w.p.steps[0], (text) => `${text}${question}\n`);
  // A hook indexes for only a moment, and would leave a large vault half done.
  succeeded(await w.cli(["memory:search", "leases"]));
  await table(w, `The other hooks, with ${size} notes`, await loopCases(w));
  const { agent: agent_id, type: agent_type } = readSession(w.open(), w.s.session).runs.at(-1);
  await table(w, `Memory, with ${size} notes`, {
    "`memory:add`": {
      ...cli('memory:add "A title" "A body" decision lead', /^Saved/),
      env: { CLAUDE_CODE_SESSION_ID: "bench" },
      target: target(4),
    },
    "`memory:search`, building its index": {
      ...search,
      runs: 1,
      before: () => remove(index),
    },
    "`memory:search`, warm": { ...search, target: target(8) },
    "`memory:list`": { ...cli("memory:list", /Decisions \(\d+\)/), runs },
    "`memory:show`, a note by its name": {
      ...cli("memory:show 2024-01-01_note-7", /^==> /),
      runs: 5,
    },
    "`memory:show`, a category": { ...cli("memory:show decision", /older notes/), runs },
    "`memory:index`": { ...cli("memory:index", /^Updated|^No index/), runs },
    "`plan:status`": { ...cli("plan:status", /active/), runs: 10 },
    "`plan:diff`": { ...cli("plan:diff", /Review packet/), runs: 10 },
    "`wiki:add`": { ...cli("wiki:add Buckets Refill.", /buckets/), runs: 10 },
    "`task:add`": { ...cli("task:add Ship-$$", /^Added/), runs: 10 },
    "The start brief": {
      ...hookCase(w, "session_start", { hook_event_name: "SessionStart", source: "startup" }),
      expect: /mistake: /,
      target: target(4),
    },
    "A subagent's start": {
      ...subagent({ agent_id: "other", agent_type: "Explore" }),
      expect: /Index: /,
    },
    "An executor's start, with its search": {
      ...subagent({ agent_id, agent_type }),
      expect: /may bear on your step/,
      runs: search.runs,
    },
    "A prompt that gets no note": { ...prompt(question), expect: /^$/, target: target(4) },
    "A prompt that gets a note": {
      ...prompt("why do leases expire early?"),
      before: forget,
      expect: /Leases expire early/,
      target: target(4),
    },
    "After a Read of code": { ...read("api/uncited.js"), expect: /^$/, target: 1.6 },

    "After the first Read of cited code": {
      ...read("api/index.js"),
      before: forget,
      expect: /Cites/,
    },
    "After another Read of it": { ...read("api/index.js"), target: 1.6 },
    "After a Read of a note": { ...read(plain), expect: /^$/ },
    "After a Read of a stale note": { ...read(anchored), expect: /is stale/ },
  });
}

/** At each size, or at those in a list like `1000,10000`. */
export async function memory(sizes) {
  for (const size of sizes?.split(",").map(Number) ?? SIZES) await memoryAt(size);
}
