// Says where a native memory's note is. Only reads.
import { absolute } from "../lib/base/paths.ts";
import { oneOf } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { detailOf, isUsable, resolvePointer, rootedAt } from "../lib/knowledge/pointers/resolve.ts";

await command({
  help: `resolve-pointer --file FILE [--root DIR]

Prints the memory's state, then its note's path or the reason. Exits 0 for resolved and
full-text. --root is the repo whose .crew/config.json counts. "--file" may be left out.`,
  args: [0, 1],
  flags: { file: "text", root: "text" },
}, ({ args, flags, env }) => {
  const file = absolute(env.cwd, oneOf(flags.file, args[0], "file"), env.home);
  const json = resolvePointer(file, rootedAt(env, flags.root));
  return { text: `state: ${json.state}\n${detailOf(json)}`, json, code: isUsable(json) ? 0 : 1 };
});
