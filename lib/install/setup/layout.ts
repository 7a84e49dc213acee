// Lays out what `init` writes in a repo as the repo's own formatter wants it, so that its check passes.
import { asText, type JsonObject, tidyJson, tryObject } from "../../base/json.ts";
import { ancestors, isWithin } from "../../base/paths.ts";
import { inheritedVariables, runProgram } from "../../base/programs.ts";
import { statOf } from "../../base/read.ts";
import { lineEnding } from "../../base/text.ts";
import { wordingHash } from "../../claude/agent_files.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import type { Edits } from "./edits.ts";
import { readRepoFile } from "./suggest_checks.ts";

/** Writes JSON in the layout of the file that it replaces, or else of the repo's manifest. */
export function setJson(edits: Edits, path: string, value: JsonObject): void {
  const sample = edits.read(path) ?? readRepoFile(edits.root, "package.json") ??
    readRepoFile(edits.root, "deno.json") ?? "";
  const indent = /^[ \t]+(?=")/m.exec(sample)?.[0] ?? "  ";
  edits.set(path, tidyJson(value, indent).replaceAll("\n", lineEnding(sample)));
}

/** Reads an object of paths and texts, and prints it with each text formatted. */
const PROGRAM = `
  import { createRequire } from "node:module";
  const prettier = createRequire(Deno.cwd() + "/")("prettier");
  const files = await new Response(Deno.stdin.readable).json();
  for (const [filepath, text] of Object.entries(files)) {
    const options = await prettier.resolveConfig(filepath, { editorconfig: true });
    files[filepath] = await prettier.format(text, { ...options, filepath });
  }
  console.log(JSON.stringify(files));`;

const FLAGS = "-q --no-config --no-prompt --no-remote --node-modules-dir=manual -RES".split(" ");

async function saysTheSame(path: string, before: string, after: string): Promise<boolean> {
  return path.endsWith(".json")
    ? JSON.stringify(tryObject(before)) === JSON.stringify(tryObject(after))
    : await wordingHash(before) === await wordingHash(after);
}

/**
 * Formats the pending files in the workspace's `.claude`. Prettier and its config are the repo's
 * code, so they may only read, and only a change of layout is taken from them.
 */
export async function applyPrettier(edits: Edits): Promise<void> {
  const { root, env } = edits;
  const files = [...edits.files].filter((file): file is [string, string] =>
    Boolean(file[1]) && isWithin(`${root}/.claude`, file[0])
  );
  const isInstalled = [...ancestors(root)].some((each) => statOf(`${each}/node_modules/prettier`));
  if (!isInstalled || !findWorkTree(root) || !files.length) return;
  const script = `data:text/javascript,${encodeURIComponent(PROGRAM)}`;
  const input = JSON.stringify(Object.fromEntries(files));
  const options = { cwd: root, variables: inheritedVariables(env), input, seconds: 15 };
  const { stdout } = await runProgram(Deno.execPath(), ["run", ...FLAGS, script], options);
  // If Prettier fails, the files keep the layout that its defaults accept.
  const formatted = tryObject(stdout) ?? {};
  for (const [path, text] of files) {
    const next = asText(formatted[path]);
    if (next && await saysTheSame(path, text, next)) edits.set(path, next);
  }
}
