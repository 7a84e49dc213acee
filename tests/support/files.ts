// A workspace that holds one of each kind of file that vaultgate reads, and how to see each read.
import { PASS, PLAN } from "./panel.ts";
import { execute, play, review, type Underway, workspace } from "./workspace.ts";

const RECORD = `---
created_at: 2026-01-05T10:00:00Z
type: decision
tags: [crème]
project: work
---

# Café counts

They are kept in Redis, à la carte.
`;
const PAGE = "---\ntype: concepts\naliases: [Crème]\n---\n\n# Seau percé\n\nIt leaks, à jamais.\n";
const MEMORY = "---\nname: Units\n---\n\nvault: work | note: Unités.md\n";

/** A file's path, and then the arguments of each command that reads it. */
type ReadFile = [path: string, ...commands: string[][]];

export interface Furnished extends Underway {
  files: Record<string, ReadFile>;
  /** The path of a plan-mode plan. */
  outline: string;
  /** The path of a critic's review of that plan. */
  critique: string;
}

export async function furnished(): Promise<Furnished> {
  const w = await workspace();
  w.configure({ approvals: "receipts", caps: { step: 5 } });
  const p = w.plan({ café: "api", queue: "worker" });
  w.write(p.steps[0], "---\ntags: [a]\n---\n## Plan\nRepo: api\nDone when: the café opens.\n");
  const s = await w.session();
  await play(s, review(p.master), execute(p.steps[0]), review(p.steps[0]));

  w.write("web/menú.js", "one\n");
  const commit = await w.commit("web");
  w.write("web/menú.js", "two\n");
  const home = `${w.home}/.claude`;
  w.write("vault/Unités.md", "Millimetres.\n");
  const memory = w.write(`${home}/projects/p/memory/units.md`, MEMORY);
  const outline = w.write(`${home}/plans/limit.md`, PLAN.replace("Limit", "Réduire"));
  const vaults = { vaults: { work: { path: w.vault } } };
  const resolve = ["resolve-pointer", "--file", memory];
  const status = ["plan:status", p.id];
  const files: Furnished["files"] = {
    "master plan": [p.master, status],
    "step note": [p.steps[0], status],
    "ledger": [p.ledger, status],
    "config": [w.path(".claude/vaultgate.json"), status],
    "record": [
      w.write("vault/agent-notes/projects/work/Decisions/2026-01-05_counts.md", RECORD),
      ["memory:search", "carte", "--tag", "crème", "--type", "decision"],
      ["memory:list"],
    ],
    "anchored note": [
      w.write("vault/Map.md", `---\nanchor: web@${commit}\n---\n## Carte\nSee \`menú.js:1\`.\n`),
      ["anchor:check", "vault/Map.md"],
    ],
    "wiki page": [
      w.write("vault/agent-notes/knowledge/wiki/concepts/seau.md", PAGE),
      ["wiki:query", "crème"],
    ],
    "task list": [w.write("vault/projects/work/tasks.md", "## Next\n- [ ] Café\n"), ["task:list"]],
    "pointer": [memory, resolve],
    "Obsidian config": [w.write(`${home}/obsidian/config.json`, vaults), resolve],
    "crew config": [
      w.write(`${home}/crew/config.json`, { memory: { vaultPath: w.vault } }),
      ["resolve-pointer", w.write("old.md", "vault: memory | note: Unités.md\n")],
    ],
  };
  const critique = w.write(`${home}/plan-reviews/limit/round-1/critic-1.md`, PASS);
  return Object.assign(w, { p, s, files, outline, critique });
}
