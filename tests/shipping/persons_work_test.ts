// Shipping from the person's checkout, which also holds work of their own.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { describeDoubtfulFiles } from "../../lib/shipping/consent.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { LONG, planned } from "../support/coverage.ts";
import { bareOf, BRANCH, closeIt, hook, hosted, ship } from "../support/shipping.ts";
import { execute, failed, play, review, succeeded } from "../support/workspace.ts";

const MINE = LONG.replace("line 30\n", "host = my-laptop\n");

function editLine(line, text) {
  return bash(`sed -i 's/^line ${line}$/${text}/' api/shared.js`);
}

/** Plans one step in `api`, and has it done and approved. */
async function stepDone(w, id, ...moves) {
  await planned(w, ["one:api"], id);
  const report = "Changed shared.js and notes.md.";
  await play(
    w.s,
    review(w.p.master),
    execute(w.p.steps[0], ...moves, report),
    review(w.p.steps[0]),
  );
}

async function closed(w, id, ...moves) {
  await stepDone(w, id, ...moves);
  await closeIt(w);
}

function remoteFile(w, branch, path = "shared.js") {
  return w.git(bareOf(w, "api"), "show", `${branch}:${path}`);
}

async function doubts(w) {
  return (await describeDoubtfulFiles(w.open(), await loadPlan(w.open(), w.p.id))).join();
}

Deno.test("a second plan also leaves the person's uncommitted lines behind", async () => {
  using w = await hosted(["api"]);
  w.write("api/shared.js", MINE);
  await closed(w, BRANCH, editLine(2, "first"));
  succeeded(await ship(w));
  assert(!(await remoteFile(w, BRANCH)).includes("my-laptop"));
  await closed(w, "shop/more", editLine(12, "second"));
  const asked = await doubts(w);
  const { stdout, stderr } = succeeded(await ship(w));
  const file = await remoteFile(w, "shop/more");
  assertStringIncludes(file, "second");
  assert(!file.includes("my-laptop"), `Published. ${asked} ${stdout} ${stderr}`);
});

Deno.test("a second plan also leaves the person's untracked file behind", async () => {
  using w = await hosted(["api"]);
  w.write("api/notes.md", "my private notes\n");
  await closed(w, BRANCH, editLine(2, "first"), bash("echo one >> api/notes.md"));
  succeeded(await ship(w));
  await closed(w, "shop/more", editLine(12, "second"), bash("echo 2 >> api/notes.md"));
  const asked = await doubts(w);
  const { stdout, stderr } = succeeded(await ship(w));
  const files = await w.git(bareOf(w, "api"), "ls-tree", "--name-only", "shop/more");
  assert(!files.includes("notes.md"), `Published. ${asked} ${stdout} ${stderr}`);
});

Deno.test("a plan can take back a line that its session wrote and the person committed", async () => {
  using w = await hosted(["api"]);
  w.s = await w.session();
  const edited = LONG.replace("line 2\n", "debug = true\n").replace("line 30\n", "kept\n");
  await play(w.s, write(w.path("api/shared.js"), edited));
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  const undo = bash("sed -i 's/^debug = true$/line 2/' api/shared.js");
  await closed(w, BRANCH, undo, editLine(15, "feature"));
  const { stdout, stderr } = succeeded(await ship(w));
  const file = await remoteFile(w, BRANCH);
  assertStringIncludes(file, "feature");
  assert(!file.includes("debug = true"), `Dropped. ${stdout} ${stderr}`);
});

Deno.test("a hook that formats and adds a file does not commit the person's lines in it", async () => {
  using w = await hosted(["api"]);
  w.write("api/shared.js", MINE);
  hook(w, "api", "pre-commit", "git diff --cached --name-only | xargs git add");
  await closed(w, BRANCH, editLine(2, "first"));
  const { stdout, stderr } = await ship(w);
  const file = await w.git("api", "show", "HEAD:shared.js");
  assert(!file.includes("my-laptop"), `Committed. ${stdout} ${stderr}`);
  assertStringIncludes(w.read("api/shared.js"), "my-laptop");
});

Deno.test("the person is asked about their edit from before a step first changed that file", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api", "two:api"]);
  const [one, two] = w.p.steps;
  await play(w.s, review(w.p.master), execute(one, write(w.path("api/a.js"), "a\n")), review(one));
  w.write("api/shared.js", MINE);
  await play(w.s, execute(two, editLine(2, "first"), "Changed shared.js."), review(two));
  await closeIt(w);
  assertStringIncludes(await doubts(w), "shared.js");
});

Deno.test("the person is asked about their edit between the last step and the final review", async () => {
  using w = await hosted(["api"]);
  await stepDone(w, BRANCH, editLine(2, "first"));
  assertEquals(await doubts(w), "");
  w.edit("api/shared.js", (text) => text.replace("line 30\n", "host = my-laptop\n"));
  await closeIt(w);
  assertStringIncludes(await doubts(w), "shared.js");
});

for (const where of ["an earlier commit", "uncommitted lines"]) {
  Deno.test(`overruling the final review lets a plan ship, with ${where} of the person's`, async () => {
    using w = await hosted(["api"]);
    await w.git("api", "switch", "-qc", "topic");
    w.write("api/shared.js", MINE);
    if (where === "an earlier commit") await w.commit("api");
    await stepDone(w, BRANCH, editLine(2, "first"));
    const rejection = review(w.p.master, "CHANGES REQUESTED\nI dislike it.");
    await play(w.s, rejection);
    const findings = `${w.p.folder}/step-02-final-review.md`;
    await play(w.s, execute(findings, editLine(4, "mended")), review(findings), rejection);
    succeeded(await w.cli(["plan:override", "approve", "--reason", "It is fine"]));
    succeeded(await w.cli(["plan:close", "--summary", "Done"]));
    succeeded(await ship(w));
    const file = await remoteFile(w, "topic");
    assertStringIncludes(file, "mended");
    assertEquals(file.includes("my-laptop"), where === "an earlier commit");
  });
}

Deno.test("overruling a quick plan's reviewer lets it ship from a branch with earlier commits", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "topic");
  w.write("api/earlier.js", "earlier\n");
  await w.commit("api");
  w.s = await w.session();
  await play(w.s, editLine(2, "first"), bash('vaultgate plan:quick "Fix"'));
  await play(w.s, review(`${w.vault}/quick/plans/fix/step-01-fix.md`, "CHANGES REQUESTED\nNo."));
  succeeded(await w.cli(["plan:override", "approve", "--step", "1", "--reason", "It is fine"]));
  succeeded(await ship(w));
});

Deno.test("a file that the person adds to git after the final review can get another", async () => {
  using w = await hosted(["api"]);
  w.write("api/notes.md", "a draft\n");
  await closed(w, BRANCH, editLine(2, "first"), bash("echo one >> api/notes.md"));
  await w.git("api", "add", "notes.md");
  failed(await ship(w), 2, "for a final review");
  await play(w.s, review(w.p.master, "APPROVED"));
  succeeded(await ship(w));
  assertEquals(await remoteFile(w, BRANCH, "notes.md"), "a draft\none");
});

Deno.test("what a commit hook reformats is not taken for the person's", async () => {
  using w = await hosted(["api"]);
  hook(w, "api", "pre-commit", "sed -i s/^first$/FIRST/ shared.js; git add shared.js");
  await closed(w, BRANCH, editLine(2, "first"));
  failed(await ship(w), 2, "a commit hook changed the content");
  await play(w.s, review(w.p.master, "APPROVED"));
  assertEquals(await doubts(w), "");
});

Deno.test("an executor's shell claims the file that it wrote, and no other of that name", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  const save = () => {
    w.write("api/todo.md", "saved meanwhile\n");
    return bash("mkdir api/docs && cd api/docs && echo a > todo.md && cp todo.md ../a.md");
  };
  await play(w.s, review(w.p.master), execute(step, save), review(step));
  await closeIt(w);
  assertStringIncludes(await doubts(w), "an agent's: api:todo.md.");
});

Deno.test("an executor's shell claims what it moves or copies into a folder", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  const move = bash(
    "mkdir api/lib api/old && cp api/shared.js api/old && mv api/shared.js api/lib/",
  );
  await play(w.s, review(w.p.master), execute(step, move), review(step));
  await closeIt(w);
  assertEquals(await doubts(w), "");
});

Deno.test("an executor's shell claims what it writes through a link to the repo", async () => {
  using w = await hosted(["api"]);
  Deno.symlinkSync(w.path("api"), w.path("linked"));
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  await play(w.s, review(w.p.master), execute(step, bash("echo a > linked/a.js")), review(step));
  await closeIt(w);
  assertEquals(await doubts(w), "");
});
