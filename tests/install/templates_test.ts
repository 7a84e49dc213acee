import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { extract } from "@std/front-matter/yaml";
import { walkSync } from "@std/fs/walk";
import { join, relative } from "@std/path";
import { parseShell } from "../../lib/claude/shell.ts";
import { COMMANDS } from "../../lib/install/grants.ts";
import { templateNames } from "../../lib/install/setup/templates.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { fillTemplate } from "../../lib/workspace/template.ts";
import { run, succeeded, workspace } from "../support/workspace.ts";

const FOLDER = join(SOURCE, "templates");
const TEMPLATES = [...walkSync(FOLDER, { includeDirs: false })]
  .map(({ path }) => relative(FOLDER, path)).filter((name) => name.endsWith(".md"));
const SLASH_COMMANDS = [
  "simplify",
  "clear",
  ...templateNames().flatMap((name) =>
    /^(?:commands|skills)\/([^/]+?)(?:\/SKILL)?\.md$/.exec(name)?.[1] ?? []
  ),
];
const GROUPS = [
  ...new Set(Object.keys(COMMANDS).flatMap((name) => /^(\w+):/.exec(name)?.[1] ?? [])),
];
const SHELL_BLOCK = /^( *)```sh\n([^]*?)^\1```/gm;

const examples = (text) =>
  [...text.matchAll(SHELL_BLOCK)].map(([, indent, code]) =>
    code.replaceAll(new RegExp(`^${indent}`, "gm"), "")
  );

/** What a text names that does not exist. `helpOf` gives a command's help. */
async function unknownNames(text, helpOf) {
  const prose = text.replace(/^( *)```[^]*?^\1```/gm, "");
  const spans = [...prose.matchAll(/(`+)(.+?)\1/g)].map(([, , span]) => span.trim());
  const calls = [...spans, ...examples(text)].flatMap(parseShell).map(({ words }) => words)
    .filter(([program, name]) => program === "vaultgate" && name).map((words) => words.slice(1));
  const bare = prose.match(new RegExp(`\\b(?:${GROUPS.join("|")}):[a-z][a-z-]*`, "g")) ?? [];
  const named = [...new Set([...calls.map(([name]) => name), ...bare])];
  const unknown = named.filter((name) => !COMMANDS[name]);
  const flagsOf = async (name) => COMMANDS[name] ? (await helpOf(name)).match(/--[a-z-]+/g) : [];
  for (const [name, ...words] of calls.filter(([name]) => COMMANDS[name])) {
    const flags = await flagsOf(name);
    unknown.push(...words.filter((word) => /^--[a-z]/.test(word) && !flags.includes(word)));
  }
  // A flag on its own belongs to one of the commands that the same text names.
  const nearby = (await Promise.all(named.map(flagsOf))).flat();
  const hint = /^argument-hint:.*/m.exec(text)?.[0].match(/--[a-z-]+/g) ?? [];
  const loose = spans.flatMap((span) => /^--[a-z-]+/.exec(span) ?? []);
  const slashes = [...prose.matchAll(/(?<=^|[\s`(])\/([a-z][a-z-]*)(?![\w/-]|\.\w)/gm)].map((
    [, name],
  ) => name);
  const skills = [...prose.matchAll(/`([a-z-]+)` skill/g)].map(([, name]) => name);
  return [
    ...unknown,
    ...[...hint, ...loose].filter((flag) => !nearby.includes(flag)),
    ...[...slashes, ...skills].filter((name) => !SLASH_COMMANDS.includes(name)),
  ];
}

Deno.test("every command, flag, slash command and skill that a template names exists", async () => {
  using w = await workspace({ repos: ["api"] });
  const helps = {};
  const helpOf = (name) =>
    helps[name] ??= w.cli([name, "--help"]).then((result) => succeeded(result).stdout);
  const wrong = "Run `vaultgate wiki:sync`, `task:drop`, `vaultgate task:done 'a --b' --all`, " +
    "`--nope`, /finish and the `absent` skill.\n\n```sh\nvaultgate wiki:lint --fix\n```";
  assertEquals(await unknownNames(wrong, helpOf), [
    "wiki:sync",
    "task:drop",
    "--all",
    "--fix",
    "--nope",
    "finish",
    "absent",
  ]);
  for (const name of TEMPLATES) {
    assertEquals(await unknownNames(fillTemplate(name), helpOf), [], name);
  }
  // A flag that is only in the help would still be refused.
  for (const name of Object.keys(helps)) {
    const usage = (await helpOf(name)).split("\n\n")[0];
    const flags = [...new Set(usage.match(/--[a-z-]+/g))].map((flag) =>
      usage.includes(`[${flag}]`) ? [flag] : [flag, "1"]
    );
    succeeded(await w.cli([name, ...flags.flat(), "--help"]));
  }
});

Deno.test("the examples in /ingest and /wiki-update run as written, and leave a clean wiki", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write("docs/limits.md", "# Limits\n\nA bucket for each customer.\n");
  const env = { HOME: w.home, PATH: `${w.path(".claude/vaultgate/bin")}:${Deno.env.get("PATH")}` };
  const scripts = ["skills/ingest/SKILL.md", "commands/wiki-update.md"].flatMap((name) =>
    examples(w.read(`.claude/${name}`))
  );
  assertEquals(scripts.length, 4);
  for (const script of scripts) succeeded(await run("sh", ["-c", script], { cwd: w.root, env }));
  const { findings } = (await w.cli(["wiki:lint", "--json"])).json;
  assertEquals(findings.map(({ kind, path }) => `${kind} ${path.split("/").at(-1)}`), [
    "orphan rate-limiting.md",
    "stub redis.md",
  ]);
});

Deno.test("only the person starts /close-out, which keeps its order and can invoke /wiki-update", () => {
  const [closeOut, update, done] = ["close-out", "wiki-update", "task-done"]
    .map((name) => extract(fillTemplate(`claude/commands/${name}.md`)));
  assertEquals(closeOut.attrs["disable-model-invocation"], true);
  assert(!("disable-model-invocation" in update.attrs));
  assertStringIncludes(done.body, "$ARGUMENTS");
  assertEquals(closeOut.body.match(/(?<=^\d\. \*\*)\w+/gm), [
    "Docs",
    "Lint",
    "Commit",
    "Tasks",
    "Simplify",
    "Wiki",
  ]);
  assertEquals(extract(fillTemplate("claude/skills/ingest/SKILL.md")).attrs.name, "ingest");
});
