// Resolves every native memory in a folder. Only reads.
import { basename } from "@std/path/posix/basename";
import { absolute } from "../lib/base/paths.ts";
import { oneOf } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import {
  countStates,
  countsText,
  detailOf,
  isUsable,
  memoryFiles,
  resolvePointer,
  rootedAt,
} from "../lib/knowledge/pointers/resolve.ts";

await command({
  help: `pointer:check --memory-dir DIR [--root DIR]

Prints a row for each memory, then the counts. Exits 1 if a row fails.`,
  args: [0, 1],
  flags: { "memory-dir": "text", root: "text" },
}, ({ args, flags, env }) => {
  const folder = absolute(env.cwd, oneOf(flags["memory-dir"], args[0], "memory-dir"), env.home);
  const rows = memoryFiles(folder).map((file) => resolvePointer(file, rootedAt(env, flags.root)));
  const counts = countStates(rows);
  const lines = rows.map((row) =>
    `${row.state.padEnd(18)}${basename(row.file)}${
      row.state === "full-text" ? "" : `  ${detailOf(row)}`
    }`
  );
  return {
    text: [...lines, countsText(counts)].join("\n"),
    json: { rows, counts },
    code: rows.every(isUsable) ? 0 : 1,
  };
});
