// Seeded mixes of edits, git commands and interruptions. Each edit adds or removes a line that is
// found nowhere else, so the test can tell from the reviewers' prompts alone what was reviewed.
import { assertEquals } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { LONG, planned, withUpstream } from "../support/coverage.ts";
import { addOrder } from "../support/parallel.ts";
import { seeded } from "../support/random.ts";
import {
  execute,
  launch,
  play,
  promptOfReview,
  review,
  succeeded,
  workspace,
} from "../support/workspace.ts";

const [FIRST, LAST] = (Deno.env.get("COVERAGE_SEEDS") ?? "1-5").split("-").map(Number);
const MOVES = 24;
const REPOS = ["api", "web"];
const FILES = ["shared.js", "index.js", "new.js"];
const OLD = Array.from({ length: MOVES * 2 }, (_, at) => `old${at}`);

class Game {
  /** Lines that were in an approved packet, accepted, or upstream's, with their sign. */
  vouched = new Set();
  plans = [];
  count = 0;
  log = [];

  constructor(w, { below, pick }, push) {
    Object.assign(this, { w, pick, push, random: () => below(1000) / 1000 });
  }

  /** How a repo's lines differ from the start. */
  changes(repo) {
    const texts = [...FILES, "old.js"].filter((name) => this.w.exists(`${repo}/${name}`)).map((
      name,
    ) => this.w.read(`${repo}/${name}`));
    const lines = texts.join("").split("\n");
    return [
      ...lines.filter((line) => line.startsWith("mark")).map((line) => `+${line}`),
      ...OLD.map((line) => `${line}${repo}`).filter((line) => !lines.includes(line)).map((line) =>
        `-${line}`
      ),
    ];
  }

  /** A new edit: its line, and the file's text after it. */
  edit(repo) {
    const number = this.count++;
    if (this.random() < 0.2) {
      const [path, line] = [this.w.path(`${repo}/old.js`), `old${number}${repo}`];
      return { line: `-${line}`, path, text: this.w.read(path).replace(`${line}\n`, "") };
    }
    const path = this.w.path(`${repo}/${this.pick(FILES)}`);
    return {
      line: `+mark${number}`,
      path,
      text: `${this.w.exists(path) ? this.w.read(path) : ""}mark${number}\n`,
    };
  }

  shellEdit(repo) {
    const { path, text } = this.edit(repo);
    return bash(`printf '%s' '${text}' > ${path}`);
  }

  async addPlan(id, steps, order) {
    const view = Object.assign(Object.create(this.w), { s: await this.w.session() });
    await planned(view, steps, id);
    if (order) addOrder(view, view.p, order);
    this.plans.push({ view, id, repos: steps.map((step) => step.split(":")[1]), owes: [] });
  }

  async review({ view }, note, approves, ...moves) {
    const prompt = await promptOfReview(
      view,
      note,
      ...moves,
      approves ? "APPROVED" : "CHANGES REQUESTED\nMore.",
    );
    if (approves) this.vouch(prompt);
  }

  vouch(prompt) {
    const diff = prompt.split(/The whole diff:|What no approval covers:/).slice(1).join("");
    for (const line of diff.match(/^[+-](mark|old)\w+$/gm) ?? []) this.vouched.add(line);
  }

  /** Starts every agent that is ready, and has each edit from the shell before any of them ends. */
  async together(plan, ready, steps, honest) {
    const { s } = plan.view;
    const started = [];
    for (const { role, path } of ready) {
      const agent = await launch(s, role, path);
      const [repo] = steps.find(({ id }) => path.includes(id)).repos;
      started.push({
        role,
        agent,
        repo,
        prompt: s.transcript.told.findLast(({ who, text }) =>
          who === role && text.includes("\nRepos:")
        ).text,
      });
    }
    this.log.push(
      `  ${plan.id} ${started.map(({ role, repo }) => `${role} ${repo}`).join(" beside ")}`,
    );
    this.wasParallel = true;
    const editors = started.filter(({ role }) => role === "executor");
    await Promise.all(editors.map(({ agent, repo }) => {
      const { line, path, text } = this.edit(repo);
      plan.owes.push(line);
      return s.call(bash(`printf '%s' '${text}' > ${path}`), agent);
    }));
    for (const { role, agent, prompt } of this.random() < 0.5 ? started : started.reverse()) {
      const approves = honest || this.random() < 0.7;
      if (role === "executor") await s.run([`Did the work (${this.count++}).`], agent);
      else await s.run([approves ? "APPROVED" : "CHANGES REQUESTED\nMore."], agent);
      if (role === "reviewer" && approves) this.vouch(prompt);
    }
  }

  /** Does what the plan asks for next. An honest turn has no interruption, rejection or stray edit. */
  async advance(plan, honest) {
    const { view } = plan;
    const { next, steps, ready } = await view.status(plan);
    if (ready.length > 1) return this.together(plan, ready, steps, honest);
    const [, role, note] = /Dispatch the (\w+) on "(.*?)"/.exec(next) ?? [];
    const repo = steps.find(({ id }) => note?.includes(id))?.repos[0];
    const chance = (odds) => !honest && this.random() < odds;
    this.log.push(`  ${plan.id} ${role ?? "close"} ${repo ?? ""}`);
    if (role === "executor") {
      const { line, path, text } = this.edit(repo);
      plan.owes.push(line);
      if (!chance(0.3)) return play(view.s, execute(note, write(path, text)));
      await view.s.call(write(path, text), await launch(view.s, "executor", note));
      await view.s.prompt("Stop.");
    } else if (note === view.p.master) await play(view.s, review(note));
    else if (role) {
      await this.review(plan, note, !chance(0.3), ...chance(0.3) ? [this.shellEdit(repo)] : []);
    } else if (!await this.close(plan) && !chance(0.5)) {
      await this.review(plan, view.p.master, true);
      assertEquals(await this.close(plan), true, this.log.join("\n"));
    }
  }

  async close(plan) {
    const { code, stderr } = await this.w.cli(["plan:close", plan.id, "--summary", "Done."]);
    if (code === 2) return false;
    assertEquals(code, 0, stderr);
    this.plans = this.plans.filter((each) => each !== plan);
    const owed = this.plans.flatMap(({ owes }) => owes);
    const unreviewed = plan.repos.flatMap((repo) => this.changes(repo))
      .filter((line) =>
        !this.vouched.has(line) && !owed.includes(line) && !plan.earlier?.includes(line)
      );
    assertEquals(unreviewed, [], this.log.join("\n"));
    return true;
  }

  async commit() {
    await this.w.git("api", "add", "-A");
    await this.w.git("api", "commit", "-q", "--allow-empty", "-m", "Work");
  }

  moves = {
    byHand: () => {
      const { path, text } = this.edit(this.pick(REPOS));
      this.w.write(path, text);
    },
    byOrchestrator: ({ view }) => play(view.s, this.shellEdit(this.pick(REPOS))),
    commit: () => this.commit(),
    pull: async () => {
      const line = `mark${this.count++}`;
      this.vouched.add(`+${line}`);
      await this.push(() => this.w.edit("../theirs/shared.js", (text) => `${line}\n${text}`));
      await this.w.git(
        "api",
        "pull",
        "-q",
        "--autostash",
        this.pick(["--rebase", "--no-rebase"]),
        "origin",
        "main",
      );
    },
    squash: async () => {
      await this.commit();
      await this.w.git("api", "push", "-qf", "origin", "HEAD:refs/heads/feature");
      await this.w.git("../theirs", "fetch", "-q");
      await this.w.git("../theirs", "merge", "-q", "--squash", "origin/feature");
      await this.push(() => this.w.write("../theirs/merged.txt", `${this.count++}`));
      await this.w.git("api", "fetch", "-q", "origin");
      await this.w.git("api", "reset", "-q", "--hard", "origin/main");
    },
    revise: async (plan) => {
      const names = (await plan.view.status(plan)).steps.map(({ id }) => id).reverse();
      await play(
        plan.view.s,
        bash(
          `vaultgate plan:revise --reason "Reorder ${this.count++}" --step ${
            names.join(" --step ")
          }`,
        ),
      );
    },
    accept: async (plan) => {
      const { steps } = await plan.view.status(plan);
      if (steps.some(({ state }) => state !== "approved")) return;
      const { code } = await this.w.cli(["plan:override", "accept", plan.id, "--reason", "Mine."]);
      if (!code) {
        for (const line of plan.repos.flatMap((repo) => this.changes(repo))) {
          this.vouched.add(line);
        }
      }
    },
    secondPlan: async () => {
      if (this.hasSecond) return;
      this.hasSecond = true;
      await this.addPlan("shop/second", ["fix:api"]);
      this.plans.at(-1).earlier = this.changes("api");
    },
  };
}

for (let seed = FIRST; seed <= LAST; seed++) {
  for (const order of [undefined, ["-", "-", "-"]]) {
    Deno.test(`a plan closes only on reviewed code, and honest work closes it (seed ${seed}${order ? ", steps side by side" : ""})`, async () => {
      using w = await workspace({ repos: REPOS });
      w.configure({ caps: { plan: 20, step: 20 }, packet: { budget: 60_000 } });
      for (const repo of REPOS) {
        w.write(
          `${repo}/old.js`,
          OLD.map((line) => `${line}${repo}\n`).join(""),
        );
      }
      w.write("web/shared.js", LONG);
      await w.commit("web");
      const game = new Game(w, seeded(seed), await withUpstream(w, "api"));
      await game.addPlan("shop/first", ["schema:api", "page:web", "limit:api"], order);
      // The plan review, and then the first two steps at once.
      for (const _ of order ? [1, 2] : []) await game.advance(game.plans[0], false);
      assertEquals(game.wasParallel, order && true);
      for (let move = 0; move < MOVES && game.plans.length; move++) {
        const [plan, name] = [game.pick(game.plans), game.pick(Object.keys(game.moves))];
        if (game.random() < 0.45) await game.advance(plan, false);
        else {
          game.log.push(`${name} from mark${game.count}`);
          await game.moves[name](plan);
        }
      }
      for (let turn = 0; game.plans.length; turn++) {
        assertEquals(turn < 30, true, game.log.join("\n"));
        await game.advance(game.pick(game.plans), true);
      }
      succeeded(await w.cli(["plan:check", "shop/first"]));
    });
  }
}
