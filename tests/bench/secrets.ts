// Replays the last 200 commits of each repo that is named, as if each were pushed onto its first parent.
import { processEnvironment } from "../../lib/base/environment.ts";
import { scanObjects, withoutKnown } from "../../lib/evidence/secrets/scan.ts";
import { listObjects } from "../../lib/git/objects.ts";
import { gitLines } from "../../lib/git/run.ts";

for (const cwd of Deno.args) {
  const options = { cwd, env: processEnvironment() };
  const commits = await gitLines(["rev-list", "-200", "--min-parents=1", "HEAD"], options);
  const began = performance.now();
  let stopped = 0;
  for (const commit of commits) {
    const objects = await listObjects([commit, "--not", `${commit}^`], options);
    const found = await scanObjects(commit.slice(0, 10), objects, options);
    const secrets = await withoutKnown(found, `${commit}^`, options);
    if (secrets.length) stopped++;
    for (const secret of secrets) console.log(secret.name);
  }
  const each = Math.round((performance.now() - began) / commits.length);
  console.log(
    `${cwd} at ${
      commits[0].slice(0, 10)
    }: ${stopped} of ${commits.length} stopped, ${each} ms each`,
  );
}
