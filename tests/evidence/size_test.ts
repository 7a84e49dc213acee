import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import { firstPacket, planned } from "../support/coverage.ts";
import {
  close,
  execute,
  failed,
  play,
  promptOfReview,
  review,
  run,
  succeeded,
  workspace,
} from "../support/workspace.ts";

const hasLfs = (await run("git", ["lfs", "version"])).code === 0;

/** The size of each file below a folder. */
function sizes(folder) {
  return [...Deno.readDirSync(folder)].flatMap(({ name, isDirectory }) =>
    isDirectory
      ? sizes(`${folder}/${name}`)
      : [[`${folder}/${name}`, Deno.statSync(`${folder}/${name}`).size]]
  );
}

const stored = (w) => sizes(`${w.state}/snapshots`).reduce((sum, [, size]) => sum + size, 0);

Deno.test("a huge file is named and never copied, and a change to it counts", async () => {
  using w = await workspace();
  Deno.truncateSync(w.write("web/dump.bin", ""), 2 ** 33);
  await planned(w, ["schema:api"]);
  const prompt = await firstPacket(
    w,
    bash("truncate -s 8G api/huge.bin; head -c 10000000 /dev/urandom > api/large.bin"),
  );
  assertMatch(prompt, /api:huge.bin \(added, over 4 MiB[^]*api:large.bin \(added, over 4 MiB/);
  assert(stored(w) < 100_000, `${stored(w)} bytes`);
  succeeded(await w.cli(["plan:check"]));
  await play(w.s, bash("echo more >> api/huge.bin; echo more >> api/large.bin"));
  failed(await close(w), 2, "api:huge.bin, api:large.bin");
});

Deno.test("closing a plan frees its snapshots, and keeps those of an open plan", async () => {
  using w = await workspace();
  w.write("web/draft.js", "uncommitted\n");
  const open = await planned(w, ["page:web"], "shop/open");
  await play(w.s, review(open.master));
  await planned(w, ["schema:api"]);
  await firstPacket(w, bash("head -c 2000000 /dev/urandom > api/data.bin"));
  assert(stored(w) > 2_000_000);
  succeeded(await close(w));
  assert(stored(w) < 100_000, `${stored(w)} bytes`);
  await play(w.s, execute(open.steps[0], bash("echo changed > web/draft.js")));
  assertStringIncludes(await promptOfReview(w, open.steps[0]), "-uncommitted\n+changed");
});

Deno.test("a snapshot runs none of the repo's hooks", async () => {
  using w = await workspace();
  Deno.chmodSync(
    w.write("api/.git/hooks/post-index-change", `#!/bin/sh\ntouch ${w.base}/ran\n`),
    0o755,
  );
  await planned(w, ["schema:api"]);
  assertStringIncludes(await firstPacket(w, bash("echo a > api/a.js")), "+a");
  assert(!w.exists("../ran"));
});

Deno.test(
  "LFS content is named, and nothing is added under .git",
  { ignore: !hasLfs },
  async () => {
    using w = await workspace();
    await w.git("api", "lfs", "install", "--local");
    await w.git("api", "lfs", "track", "*.dat");
    await w.commit("api");
    const before = sizes(w.path("api/.git"));
    await planned(w, ["schema:api"]);
    assertStringIncludes(
      await firstPacket(w, bash("echo content > api/a.dat")),
      "api:a.dat (added, in LFS",
    );
    assertEquals(sizes(w.path("api/.git")), before);
  },
);

Deno.test("a report is kept when a snapshot never ends", async () => {
  using w = await workspace();
  await w.git("api", "config", "filter.slow.clean", "sleep 40; cat");
  await planned(w, ["schema:api"]);
  const work = bash("echo '*.slow filter=slow' > api/.gitattributes; echo a > api/a.slow");
  await play(w.s, review(w.p.master), execute(w.p.steps[0], work));
  assertMatch(w.read(w.p.steps[0]), /it took too long[^]*> Did the work/);
  assertEquals(await w.states(w.p), ["blocked", "pending"]);
});
