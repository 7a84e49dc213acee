// Lays out what `init` writes in a repo as the repo's own Prettier wants it, so that its check passes.
import { join } from "@std/path/posix/join";
import type { Environment } from "../../base/environment.ts";
import { asText, tryObject } from "../../base/json.ts";
import { ancestors } from "../../base/paths.ts";
import { inheritedVariables, runProgram } from "../../base/programs.ts";
import { statOf } from "../../base/read.ts";
import { wordingHash } from "../../claude/agent_files.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import type { Edits } from "./edits.ts";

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

const SECONDS = 15;

async function saysTheSame(path: string, before: string, after: string): Promise<boolean> {
  return path.endsWith(".json")
    ? JSON.stringify(tryObject(before)) === JSON.stringify(tryObject(after))
    : await wordingHash(before) === await wordingHash(after);
}

/**
 * Formats the pending files in the workspace's `.claude`. Prettier and its config are the repo's
 * code, so they may only read, and only a change of layout is taken from them.
 */
export async function applyPrettier(edits: Edits, env: Environment): Promise<void> {
  const files = edits.textsBelow(join(edits.root, ".claude"));
  const isInstalled = [...ancestors(edits.root)]
    .some((folder) => statOf(join(folder, "node_modules/prettier")));
  if (!isInstalled || !findWorkTree(edits.root) || !Object.keys(files).length) return;
  const flags = [
    "-q",
    "--no-config",
    "--no-prompt",
    "--no-remote",
    "--node-modules-dir=manual",
    "-RES",
  ];
  const script = `data:text/javascript,${encodeURIComponent(PROGRAM)}`;
  const { stdout } = await runProgram(Deno.execPath(), ["run", ...flags, script], {
    cwd: edits.root,
    variables: inheritedVariables(env),
    input: JSON.stringify(files),
    seconds: SECONDS,
  });
  // If Prettier fails, the files keep the layout that its defaults accept.
  const formatted = tryObject(stdout) ?? {};
  for (const [path, text] of Object.entries(files)) {
    const next = asText(formatted[path]);
    if (next && await saysTheSame(path, text, next)) edits.set(path, next);
  }
}
