import { FOLDERS } from "../../lib/memory/layout.ts";
import { seeded } from "../support/random.ts";
import { succeeded, workspace } from "../support/workspace.ts";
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
      }\n\n## Related\n`,
    );
  }
}

export async function memory(size = "10000") {
  using w = await workspace();
  fillVault(w, Number(size));
  succeeded(await w.cli(["memory:index"]));
  const search = {
    command: `${w.launcher} memory:search "why is w2x w1fx w9zx before w3a1x?"`,
    cwd: "api",
    expect: /note-/,
  };
  const env = { CLAUDE_CODE_SESSION_ID: "bench" };
  const read = (path) =>
    hookCase(w, "read", {
      hook_event_name: "PostToolUse",
      tool_name: "Read",
      tool_input: { file_path: w.path(path) },
    });
  const index = w.path(".claude/vaultgate/state/search");
  await table(w, `Memory, with ${size} notes`, {
    "`memory:add`": {
      command: `${w.launcher} memory:add "A title" "A body" decision lead`,
      cwd: "api",
      env,
      expect: /^Saved/,
      target: 4,
    },
    "The start brief": {
      ...hookCase(w, "session_start", { hook_event_name: "SessionStart", source: "startup" }),
      expect: /mistake: /,
      target: 4,
    },
    "After a Read of code": { ...read("api/index.js"), expect: /^$/ },
    "`memory:search`, warm": { ...search, target: 8 },
    "`memory:search`, building its index": {
      ...search,
      runs: 1,
      before: () => Deno.removeSync(index, { recursive: true }),
    },
  });
}
