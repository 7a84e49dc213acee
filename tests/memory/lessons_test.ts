import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { write } from "../../lib/install/simulation/script.ts";
import { offeredNotes } from "../../lib/workflow/runs/relevant_notes.ts";
import { readSession } from "../../lib/workflow/session.ts";
import { execute, launch, play, review, succeeded, underway } from "../support/workspace.ts";

const LESSON = "Retries must stop at the deadline";
const notesIn = (w, folder = "Mistakes") =>
  Object.entries(w.tree("vault")).filter(([path]) =>
    path.includes(`/${folder}/`) && path.endsWith(".md")
  );
const rejection = (lesson, why = "It loops.") => `CHANGES REQUESTED\n\n${why}\n\nLesson: ${lesson}`;
const cited = (text) => [...text.matchAll(/^- `(.*)`$/gm)].map(([, file]) => file);
const stateOf = async (w) =>
  (await w.cli(["memory:search", "deadline", "--type", "mistake", "--json"])).json.results[0].state;

/** A step that writes two files, is rejected, mends the first and is approved. */
async function learn(w, step, said, [first, second] = ["api/src/retry.js", "api/other.js"]) {
  await play(
    w.s,
    execute(step, write(w.path(first), `loop ${step}\n`), write(w.path(second), `${step}\n`)),
    review(step, said),
    execute(step, write(w.path(first), `stop ${step}\n`)),
    review(step),
  );
}

Deno.test("a lesson becomes a mistake on approval, and is stale only when the approved file changes", async () => {
  using w = await underway();
  await w.git("api", "config", "user.name", "Test Person");
  const [step] = w.p.steps;
  const files = [write(w.path("api/src/retry.js"), "loop\n"), write(w.path("api/other.js"), "x\n")];
  await w.git("api", "checkout", "-qb", "work");
  await w.git("api", "commit", "-qm", "Begin", "--allow-empty");
  await play(w.s, execute(step, ...files), review(step, rejection(LESSON)));
  await play(
    w.s,
    execute(step, write(w.path("api/src/retry.js"), "still\n")),
    review(step, rejection(LESSON)),
  );
  assertEquals(notesIn(w), []);
  await play(w.s, execute(step, write(w.path("api/src/retry.js"), "stop\n")), review(step));
  const [[path, text], ...others] = notesIn(w);
  assertEquals(
    [others, cited(text), w.s.transcript.notices.filter((each) => /lesson/.test(each))],
    [[], ["api:src/retry.js"], []],
  );
  assertMatch(path, /projects\/api\/Mistakes\/.*_retries-must-stop-at-the-deadline\.md$/);
  assertMatch(text, /^author: Test Person$[^]*\[\[shop\/plans\/limits\/step-01-schema\|/m);
  assertNotMatch(text, /## Update/);
  assertNotMatch(text, /<!--/);

  assertEquals(await stateOf(w), "fresh");
  await w.commit("api");
  await w.git("api", "checkout", "-q", "main");
  await w.git("api", "merge", "--squash", "work");
  await w.commit("api");
  await w.git("api", "branch", "-D", "work");
  w.write("api/other.js", "y\n");
  assertEquals(await stateOf(w), "fresh");
  w.write("api/src/retry.js", "changed\n");
  assertEquals(await stateOf(w), "stale");
  succeeded(await w.cli(["anchor:stamp", w.path(path)]));
  assertEquals(await stateOf(w), "fresh");
  Deno.removeSync(w.path("api/src/retry.js"));
  assertEquals(await stateOf(w), "stale");
});

Deno.test("a lesson is about the files that it names, and a repeat adds to its note", async () => {
  using w = await underway();
  await learn(w, w.p.steps[0], rejection(`${LESSON} in other.js.`));
  const files = ["worker/job.js", "worker/more.js"];
  await learn(w, w.p.steps[1], rejection("A retry must stop at its deadline, in job.js"), files);
  const [[, text], ...others] = notesIn(w);
  assertEquals([others, cited(text)], [[], ["api:other.js", "worker:job.js"]]);
  assertMatch(text, /step-01-schema[^]*## Update [^]*A retry must[^]*step-02-queue/);
  assertEquals(await stateOf(w), "fresh");
  w.write("worker/job.js", "changed\n");
  assertEquals(await stateOf(w), "stale");
});

Deno.test("a lesson that is repeated over rounds is about the files of each", async () => {
  using w = await underway();
  const [step] = w.p.steps;
  const edit = (name, text) => write(w.path(`api/${name}`), text);
  await play(
    w.s,
    execute(step, edit("a.js", "loop\n"), edit("b.js", "stop\n"), edit("c.js", "stop\n")),
    review(step, rejection(LESSON)),
    execute(step, edit("a.js", "stop\n"), edit("b.js", "loop\n")),
    review(step, rejection(LESSON)),
    execute(step, edit("b.js", "stop\n")),
    review(step),
  );
  assertEquals(notesIn(w).map(([, text]) => cited(text)), [["api:a.js", "api:b.js"]]);
});

Deno.test("a final review's lesson waits for the step that it adds, and a reviewer is offered it", async () => {
  using w = await underway({ schema: "api" });
  const edit = (text) => write(w.path("api/a.js"), text);
  await play(w.s, execute(w.p.steps[0], edit("1\n")), review(w.p.steps[0]));
  await play(w.s, review(w.p.master, rejection(LESSON)));
  assertEquals(notesIn(w), []);
  const added = `${w.p.folder}/step-02-final-review.md`;
  await play(w.s, execute(added, edit("2\n")), review(added));
  assertMatch(notesIn(w)[0][1], /step-02-final-review[^]*`api:a\.js`/);

  succeeded(await w.cli(["memory:add", "A decision", "See `api:a.js`.", "decision"]));
  succeeded(await w.cli(["memory:add", "Elsewhere", "See `api:index.js`.", "mistake"]));
  const { context } = await w.s.fire("SubagentStart", await launch(w.s, "reviewer", w.p.master));
  assertEquals(context.match(/(?<=^- ).*(?=: \/)/gm), [`${LESSON} [fresh]`]);
  const workspace = w.open();
  const offered = await offeredNotes(workspace, readSession(workspace, w.s.session).runs.at(-1));
  assertEquals(offered, context.replace(/\nSession note: .*/, ""));
});

Deno.test("a skipped step teaches nothing", async () => {
  using w = await underway();
  const [step] = w.p.steps;
  await play(w.s, execute(step, write(w.path("api/a.js"), "1\n")), review(step, rejection(LESSON)));
  succeeded(await w.cli(["plan:override", "skip", "--step", "1", "--reason", "later"]));
  assertEquals(notesIn(w), []);
});

Deno.test("each kind of storage takes a lesson or says why not, and none blocks the approval", async () => {
  for (const storage of ["wiki", "local", "disabled", "broken"]) {
    using w = await underway();
    if (storage === "broken") {
      w.write("vault/agent-notes/projects/api/Mistakes", "a file in the way");
    } else w.configure({ memory: { storage } });
    await learn(w, w.p.steps[0], rejection(LESSON));
    assertEquals((await w.states(w.p))[1], "approved");
    const warned = w.s.transcript.notices.join().includes(`Cannot save the lesson "${LESSON}"`);
    assertEquals([storage, warned], [storage, storage === "local" || storage === "broken"]);
    if (storage !== "wiki") assert(!notesIn(w).length);
    else {
      assertStringIncludes(notesIn(w, "concepts")[0][1], "`api:src/retry.js`");
      assertEquals(await stateOf(w), "fresh");
    }
  }
});

Deno.test("a lesson stays fresh while the lines of its fix stand, and is named apart in a shared vault", async () => {
  using w = await underway();
  await w.git("vault", "init", "-q");
  const [step] = w.p.steps;
  const lines = Array.from({ length: 2800 }, (_, at) => `line ${at}\n`).join("");
  const file = (text) => write(w.path("api/retry.js"), lines.replace("line 900\n", text));
  await play(w.s, execute(step, file("loop\n")), review(step, rejection(LESSON)));
  await play(w.s, execute(step, file("stop\nat once\n")), review(step));
  assertMatch(notesIn(w)[0][0], /deadline_\d{6}\.md$/);
  w.edit("api/retry.js", (text) => text.replace("line 5\n", "").replace("line 901\n", "other\n"));
  assertEquals(await stateOf(w), "fresh");
  w.edit("api/retry.js", (text) => text.replace("at once", "later"));
  assertEquals(await stateOf(w), "stale");
});
