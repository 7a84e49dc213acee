import { assertEquals, assertThrows } from "@std/assert";
import { Failure } from "../../lib/base/errors.ts";
import { writeFile } from "../../lib/base/write.ts";
import { openRuns, readSession } from "../../lib/workflow/session.ts";
import { sessionFile } from "../../lib/workspace/sessions.ts";

const RUN = { id: "r", plan: "a/b", note: "step-01-x", role: "executor", repos: ["api"], at: 1 };

function read(stored) {
  const workspace = { state: Deno.makeTempDirSync() };
  try {
    writeFile(sessionFile(workspace, "s"), JSON.stringify(stored));
    return readSession(workspace, "s");
  } finally {
    Deno.removeSync(workspace.state, { recursive: true });
  }
}

Deno.test("a session file may leave out its empty fields", () => {
  const [{ earlier, worktrees }] = openRuns(read({ runs: [RUN], critics: [] }));
  assertEquals([earlier, worktrees], [[], []]);
});

Deno.test("a session file with a field of the wrong type is named, with the fix", () => {
  const damaged = [
    { plans: "a/b" },
    { witnessed: null },
    { runs: [null] },
    { runs: [{ ...RUN, repos: "api" }] },
    { helpers: [] },
  ];
  for (const stored of damaged) {
    assertThrows(() => read(stored), Failure, 'session.json": a field has the wrong type. Delete');
  }
});
