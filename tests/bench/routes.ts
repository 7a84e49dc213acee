// One story by both routes, from the sentence to the pull request, under the real client with a scripted model.
import { assertEquals } from "@std/assert";
import { bash, dispatch, write } from "../../lib/install/simulation/script.ts";
import { GitHub } from "../support/github.ts";
import { hosted } from "../support/shipping.ts";
import { execute, PATH, review, succeeded } from "../support/workspace.ts";
import { printTable } from "./measure.ts";

const SENTENCE = "Limit checkout to ten calls a minute.";
const STORIES = {
  "One step": ["api"],
  "Six steps in three repos, with one rejection": ["api", "worker", "web", "api", "worker", "web"],
};

/** Whoever plans reads a file first. Each executor reads a file and writes one. */
function story(w, repos) {
  const folder = `${w.vault}/shop/plans/limits`;
  const master = `${folder}/00-master-plan.md`;
  const steps = repos.map((_, at) => `${folder}/step-0${at + 1}-${"abcdef"[at]}.md`);
  const read = (repo) => ({ tool: "Read", input: { file_path: w.path(`${repo}/index.js`) } });
  const work = (at, file) =>
    execute(steps[at], read(repos[at]), write(w.path(`${repos[at]}/${file}.js`), "done\n"));
  const flags = repos.map((repo, at) => `--step '${"abcdef"[at]}:${repo}:it works'`);
  const isLong = repos.length > 1;
  return {
    planning: [read("api"), bash(`vaultgate plan:new shop/limits ${flags.join(" ")}`)],
    agents: [
      review(master),
      ...isLong ? [work(0, "first"), review(steps[0], "CHANGES REQUESTED\nIt is not enough.")] : [],
      ...steps.flatMap((step, at) => [work(at, at), review(step)]),
      ...isLong ? [review(master, "APPROVED")] : [],
    ],
  };
}

const bytesOf = (requests) => requests.reduce((sum, { bytes }) => sum + bytes, 0);

export async function routes() {
  // Loading these installs the client.
  const { live } = await import("../e2e/live.ts");
  const { unattended } = await import("../e2e/runner.ts");
  const ending = ["vaultgate plan:close --summary Done", "vaultgate plan:ship shop/limits"].map(
    bash,
  );
  const players = {
    "A session": (w, hub, { planning, agents }) =>
      live(w, [{ prompt: SENTENCE, moves: [...planning, ...agents, ...ending] }], {
        seconds: 600,
        permit: () => true,
        variables: { PATH, TMPDIR: w.temp, ...hub.env },
      }),
    "plan:run": async (w, hub, { planning, agents }) =>
      succeeded(
        await unattended(w, [dispatch("planner", "", ...planning, "Planned."), ...agents], [
          "--request",
          SENTENCE,
          "--ship",
        ], { variables: hub.env }),
      ),
  };
  for (const [title, repos] of Object.entries(STORIES)) {
    const rows = [];
    for (const [name, play] of Object.entries(players)) {
      const names = [...new Set(repos)];
      using w = await hosted(names, null);
      await using hub = new GitHub(w);
      for (const repo of names) await hub.host(repo);
      const start = performance.now();
      const { requests } = await play(w, hub, story(w, repos));
      const seconds = (performance.now() - start) / 1000;
      assertEquals(hub.pulls.length, names.length);
      const of = (who) => requests.filter((each) => each.who === who);
      const sizes = [bytesOf(requests), of("executor")[0].bytes, of("reviewer")[0].bytes]
        .map((bytes) => `${Math.round(bytes / 1000)} KB`);
      rows.push([name, requests.length, of("main").length, ...sizes, `${seconds.toFixed(1)} s`]);
    }
    printTable(title, [
      "Route",
      "Requests",
      "From the orchestrator",
      "Sent",
      "An executor's first",
      "A reviewer's first",
      "Wall time",
    ], rows);
  }
}
