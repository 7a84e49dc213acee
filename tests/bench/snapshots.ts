// What snapshots add to the hooks: the same work in a 3,000-file repo and in a folder without git.
import { play, review, workspace } from "../support/workspace.ts";
import { loopCases } from "./loop.ts";
import { measure, median, printTable } from "./measure.ts";

const TARGETS = {
  "Starting an executor": 150,
  "Filing its report": 150,
  "Starting a reviewer, with its packet": 150,
  "Guard, an executor's edit": 0,
};

async function times(isRepo) {
  using w = await workspace({ repos: ["api"] });
  for (let at = 0; at < 3000; at++) {
    w.write(`api/src/${at % 60}/${at}.js`, `// ${at}\n${"const line = 1;\n".repeat(200)}`);
  }
  // Git re-reads files that are as new as its index, and a real repo's are older.
  await new Promise((resolve) => setTimeout(resolve, 1100));
  await w.commit("api");
  if (!isRepo) Deno.removeSync(w.path("api/.git"), { recursive: true });
  Object.assign(w, { p: w.plan({ a: "api", b: "api" }), s: await w.session() });
  await play(w.s, review(w.p.master));
  const cases = await loopCases(w);
  const found = [];
  for (const name of Object.keys(TARGETS)) {
    const expect = !isRepo && name.includes("packet") ? /not a git repo/ : cases[name].expect;
    found.push(await measure(w, { ...cases[name], expect, runs: 30 }));
  }
  return found;
}

export async function snapshots() {
  const runs = [await times(false), await times(true)];
  // The two run minutes apart, so each is scaled by the empty script to one speed of the machine.
  const base = median(runs.flat().map((each) => each.base));
  const [plain, repo] = runs.map((each) => each.map(({ multiple }) => multiple * base));
  printTable(
    "Snapshots",
    ["Case", "Without git", "A 3,000-file repo", "Added", "Target"],
    Object.entries(TARGETS).map(([name, target], at) => [
      name,
      ...[plain[at], repo[at], repo[at] - plain[at]].map((time) => `${time.toFixed(0)} ms`),
      target
        ? `${target} ms${repo[at] - plain[at] > target ? " MISSED" : ""}`
        : "takes no snapshot",
    ]),
  );
}
