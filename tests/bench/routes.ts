// One story by both routes, under the real client with a scripted model.
import { assertEquals } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { hosted } from "../support/shipping.ts";
import { execute, review, succeeded } from "../support/workspace.ts";
import { printTable } from "./measure.ts";

const REPOS = ["api", "worker", "web"];

/** Six steps in three repos. Each executor reads its note and writes a file, and one is rejected once. */
function story(w) {
  const { master, steps } = w.p;
  const work = (at, file) =>
    execute(
      steps[at],
      { tool: "Read", input: { file_path: steps[at] } },
      write(w.path(`${REPOS[at % 3]}/${file}.js`), "done\n"),
    );
  return [
    review(master),
    work(0, "first"),
    review(steps[0], "CHANGES REQUESTED\nIt is not enough."),
    ...steps.flatMap((step, at) => [work(at, at), review(step)]),
    review(master, "APPROVED"),
  ];
}

async function timed(w, play) {
  const start = performance.now();
  const { requests } = await play();
  const seconds = (performance.now() - start) / 1000;
  assertEquals((await w.status(w.p)).state, "done");
  return { requests, seconds };
}

const bytesOf = (requests) => requests.reduce((sum, { bytes }) => sum + bytes, 0);

export async function routes() {
  // Loading these installs the client.
  const { live } = await import("../e2e/live.ts");
  const { made, unattended } = await import("../e2e/runner.ts");
  const players = {
    "A session": (w) =>
      live(w, [...story(w), bash("vaultgate plan:close --summary Done")], { seconds: 600 }),
    "plan:run": async (w) => succeeded(await unattended(w, story(w))),
  };
  const rows = [];
  for (const [name, play] of Object.entries(players)) {
    using w = await hosted(REPOS);
    await made(w, [..."abcdef"].map((step, at) => `${step}:${REPOS[at % 3]}`));
    const { requests, seconds } = await timed(w, () => play(w));
    const of = (who) => requests.filter((each) => each.who === who);
    const sizes = [bytesOf(requests), of("executor")[0].bytes, of("reviewer")[0].bytes].map((
      bytes,
    ) => `${Math.round(bytes / 1000)} KB`);
    rows.push([name, requests.length, of("main").length, ...sizes, `${seconds.toFixed(1)} s`]);
  }
  printTable("Six steps in three repos, with one rejection", [
    "Route",
    "Requests",
    "From the orchestrator",
    "Sent",
    "An executor's first",
    "A reviewer's first",
    "Wall time",
  ], rows);
}
