// Each hook beside the same hook of a release, in one run.
import { play, review, Scratch, succeeded } from "../support/workspace.ts";
import { checkOut, RELEASES } from "../upgrade/release.ts";
import { loopCases } from "./loop.ts";
import { hookCase, ratioTable } from "./measure.ts";

async function prepare(w, commit) {
  for (const repo of ["api", "worker", "web"]) await w.repo(repo);
  succeeded(await w.task(["init", "."], commit && { source: await checkOut(w, commit) }));
  w.p = w.plan();
  w.s = await w.session();
  await play(w.s, review(w.p.master));
  const tool = (script, hook_event_name, tool_name, tool_input) =>
    hookCase(w, script, { hook_event_name, tool_name, tool_input });
  const file = { file_path: w.path("api/index.js") };
  const cases = {
    "A session's start": hookCase(w, "session_start", { hook_event_name: "SessionStart" }),
    "Guard, no plan attached: an edit": tool("guard", "PreToolUse", "Write", file),
    "Guard, no plan attached: a shell command": tool("guard", "PreToolUse", "Bash", {
      command: "ls",
    }),
    "After an edit": tool("edit_result", "PostToolUse", "Write", file),
    "After a Read of code": tool("read", "PostToolUse", "Read", file),
    ...await loopCases(w),
  };
  return { name: commit ?? "Now", w, cases };
}

export async function release(commit = RELEASES.at(-1)) {
  using old = new Scratch();
  using now = new Scratch();
  await ratioTable(`The hooks, beside those of ${commit}`, [
    await prepare(old, commit),
    await prepare(now),
  ], 1);
}
