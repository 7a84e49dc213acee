// Puts a note's text back in its native memory. Writes that memory.
import { absolute } from "../lib/base/paths.ts";
import { oneOf } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { rootedAt } from "../lib/knowledge/pointers/resolve.ts";
import { restoreMemory } from "../lib/knowledge/pointers/restore.ts";

await command({
  help: `pointer:restore --file FILE [--root DIR] [--apply]

Replaces the pointer with its note's text, and keeps the note. Without --apply it writes nothing.`,
  args: [0, 1],
  flags: { file: "text", root: "text", apply: "switch" },
}, async ({ args, flags, env }) => {
  const file = absolute(env.cwd, oneOf(flags.file, args[0], "file"), env.home);
  const json = await restoreMemory(file, flags.apply, rootedAt(env, flags.root));
  const end = json.state === "preview"
    ? "Nothing was written. Add --apply."
    : `state: ${json.state}`;
  return { text: json.path ? `path: ${json.path}\n${end}` : end, json };
});
