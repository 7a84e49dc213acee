// Seeded mixes of reviews, edits and git commands. Each edit adds a line that is found nowhere else, so
// the test can tell from what reviewers were shown and what they opened alone which code was read.
import { assertEquals } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { askBoth, cloneInto, otherMachine } from "../support/clones.ts";
import { partsIn, planned, read } from "../support/coverage.ts";
import { seeded } from "../support/random.ts";
import { bareOf, hosted } from "../support/shipping.ts";
import { execute, launch, play, review } from "../support/workspace.ts";

const [FIRST, LAST] = (Deno.env.get("COVERAGE_SEEDS") ?? "1-3").split("-").map(Number);
const MOVES = 20;
const FILES = ["shared.js", "index.js", "new.js"];
const MARK = /^\+mark\d+$/gm;

class Game {
  /** The lines that an approving reviewer read. */
  read = new Set();
  /** Each content that a file has had. */
  earlier = [];
  isRejected = false;
  count = 0;
  log = [];

  constructor(w, fresh, random) {
    Object.assign(this, { w, fresh, ...random });
  }

  /** A new line in a file, at times with so many others that the diff is past the budget. */
  edit() {
    const path = this.w.path(`api/${this.pick(FILES)}`);
    const filler = this.below(3) ? "" : `filler ${this.count}\n`.repeat(300);
    const text = `${this.w.exists(path) ? this.w.read(path) : ""}${filler}mark${this.count++}\n`;
    this.earlier.push([path, text]);
    return [path, text];
  }

  async review(note, honest) {
    const { s, p } = this.w;
    const agent = await launch(s, "reviewer", note);
    let seen = s.transcript.told.findLast(({ text }) => text.includes("Review packet")).text;
    const hasRead = honest || this.below(2) > 0 || !partsIn(seen).length;
    for (const part of hasRead ? partsIn(seen) : []) {
      seen += (await s.call(read(part), agent)).result;
    }
    const approves = honest || this.below(3) > 0;
    await s.run(Array(4).fill(approves ? "APPROVED" : "CHANGES REQUESTED\nMore."), agent);
    if (approves && hasRead) { for (const line of seen.match(MARK) ?? []) this.read.add(line); }
    if (note === p.master) this.isRejected = !approves || (this.isRejected && !hasRead);
  }

  /** Does what the plan asks for next. Gives whether it closed. */
  async advance(honest) {
    const { s, p } = this.w;
    const [{ role, path } = {}] = (await this.w.status(p)).ready;
    this.log.push(`  ${role ?? "final"}`);
    if (role === "executor") await play(s, execute(path, write(...this.edit())));
    else if (role) await this.review(path, honest);
    else if ((await this.w.cli(["plan:check"])).code) await this.review(p.master, honest);
    else if (!honest) {
      const { failed } = await s.call(review(p.master, "CHANGES REQUESTED\nNo."));
      this.isRejected ||= !failed;
    } else return !(await this.w.cli(["plan:close", "--summary", "Done."])).code;
  }

  /** Commits, and asks all four. */
  async commit() {
    const { w, fresh } = this;
    await w.git("api", "add", "-A");
    await w.git("api", "commit", "-q", "--allow-empty", "-m", "Work");
    await cloneInto(fresh, w);
    const [here, there] = await Promise.all([askBoth(w, w.s), askBoth(fresh, fresh.s)]);
    const same = { guard: here.verify, verify: here.verify };
    this.log.push(`  passes: ${here.verify}`);
    assertEquals([here, there], [same, same], this.log.join("\n"));
    const added = await this.addedLines();
    if (here.verify && added.length) {
      assertEquals(
        [added.filter((line) => !this.read.has(line)), this.isRejected],
        [[], false],
        this.log.join("\n"),
      );
    }
    return here.verify;
  }

  async addedLines() {
    return (await this.w.git("api", "diff", "origin/main...HEAD")).match(MARK) ?? [];
  }

  moves = {
    byHand: () => this.w.write(...this.edit()),
    putBack: () => this.earlier.length && this.w.write(...this.pick(this.earlier)),
    commit: () => this.commit(),
    revise: () =>
      play(
        this.w.s,
        bash(`vaultgate plan:revise --reason "Again ${this.count++}"`),
        review(this.w.p.master),
      ),
    push: () => this.w.git("api", "push", "-qf", "origin", "feature"),
    rebase: async () => {
      const { w } = this;
      w.edit("../theirs/shared.js", (text) => `theirs ${this.count++}\n${text}`);
      await w.commit("../theirs");
      await w.git("../theirs", "push", "-q");
      await w.git("api", "add", "-A");
      await w.git(
        "api",
        "reset",
        "-q",
        "--soft",
        await w.git("api", "merge-base", "HEAD", "origin/main"),
      );
      await w.git("api", "commit", "-q", "--allow-empty", "-m", "Squashed");
      await w.git("api", "pull", "-q", "--rebase", "-X", "theirs", "origin", "main");
      await this.commit();
    },
  };
}

for (let seed = FIRST; seed <= LAST; seed++) {
  Deno.test(`the guard and plan:verify agree in every clone, and pass only code that was read (seed ${seed})`, async () => {
    using w = await hosted(["api"]);
    using fresh = await otherMachine();
    fresh.s = await fresh.session();
    w.configure({ caps: { plan: 20, step: 20 }, packet: { budget: 4000 } });
    await w.git(".", "clone", "-q", bareOf(w, "api"), "../theirs");
    await w.git("api", "switch", "-qc", "feature");
    await planned(w, ["one:api", "two:api"]);
    await play(w.s, review(w.p.master));
    const game = new Game(w, fresh, seeded(seed));
    for (let move = 0; move < MOVES; move++) {
      const name = game.below(2) ? "advance" : game.pick(Object.keys(game.moves));
      game.log.push(name);
      await (name === "advance" ? game.advance(false) : game.moves[name]());
    }
    for (let turn = 0; !await game.advance(true); turn++) {
      assertEquals(turn < 12, true, game.log.join("\n"));
    }
    await w.git("api", "add", "-A");
    await w.git("api", "commit", "-q", "--allow-empty", "-m", "Done");
    assertEquals(
      (await game.addedLines()).filter((line) => !game.read.has(line)),
      [],
      game.log.join("\n"),
    );
    await cloneInto(fresh, w);
    const answers = [await askBoth(w, w.s), (await askBoth(fresh, fresh.s)).verify];
    assertEquals(answers, [{ guard: true, verify: true }, true], game.log.join("\n"));
  });
}
