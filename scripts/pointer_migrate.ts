// Saves each native memory in a folder as a note. Writes that folder and the vault that the configs name.
import { basename } from "@std/path/posix/basename";
import { absolute } from "../lib/base/paths.ts";
import { oneOf } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import {
  countStates,
  countsText,
  memoryFiles,
  rootedAt,
} from "../lib/knowledge/pointers/resolve.ts";
import { endState, requireTags, saveMemories } from "../lib/knowledge/pointers/save.ts";

await command({
  help: `pointer:migrate --memory-dir DIR --tag T... [--type K] [--project P] [--root DIR] [--apply]

Runs pointer:save on each memory, and goes on past a refusal. Exits 1 if there was one.`,
  args: [0, 1],
  flags: {
    "memory-dir": "text",
    tag: "list",
    type: "text",
    project: "text",
    root: "text",
    apply: "switch",
  },
}, async ({ args, flags, env }) => {
  const folder = absolute(env.cwd, oneOf(flags["memory-dir"], args[0], "memory-dir"), env.home);
  requireTags(flags.tag);
  const rows = await saveMemories(memoryFiles(folder), flags, rootedAt(env, flags.root));
  const lines = rows.map((row) =>
    `${basename(row.file)}: ${endState(row)}${row.pointer ? ` (${row.action} ${row.note})` : ""}`
  );
  const counts = countStates(rows);
  return {
    text: [...lines, countsText(counts)].join("\n"),
    json: { rows, counts },
    code: rows.some(({ reason }) => reason) ? 1 : 0,
  };
});
