// Moves a native memory's text to a note. Writes the memory and the vault that the configs name.
import { absolute } from "../lib/base/paths.ts";
import { oneOf } from "../lib/cli/arguments.ts";
import { command } from "../lib/cli/command.ts";
import { rootedAt } from "../lib/knowledge/pointers/resolve.ts";
import { requireTags, savedText, saveMemories } from "../lib/knowledge/pointers/save.ts";

await command({
  help:
    `pointer:save --file FILE --tag T... [--title X] [--note PATH] [--type K] [--project P] [--root DIR] [--apply]

Moves the memory's body to a note and leaves a pointer. Without --apply it only shows
what it would do. Repeat --tag for more tags.`,
  args: [0, 1],
  flags: {
    file: "text",
    tag: "list",
    title: "text",
    note: "text",
    type: "text",
    project: "text",
    root: "text",
    apply: "switch",
  },
}, async ({ args, flags, env }) => {
  const file = absolute(env.cwd, oneOf(flags.file, args[0], "file"), env.home);
  requireTags(flags.tag);
  const [saved] = await saveMemories([file], flags, rootedAt(env, flags.root));
  return { text: savedText(saved), json: saved, code: saved.reason ? 1 : 0 };
});
