// A repo whose refs are not files. It needs git 2.46.
import { assertMatch, assertStringIncludes } from "@std/assert";
import { bash } from "../../lib/install/simulation/script.ts";
import { hosted, ship, worked } from "../support/shipping.ts";
import { play, run } from "../support/workspace.ts";

const hasReftable = (await run("git", ["refs", "-h"])).stdout.includes("migrate");

Deno.test(
  "with reftable, a hidden push and a revert under way are seen",
  { ignore: !hasReftable },
  async () => {
    using w = await hosted(["api"]);
    await w.git("api", "refs", "migrate", "--ref-format=reftable");
    await worked(w, ["api"]);
    w.write(
      "send.sh",
      "cd api && echo x > x.js && git add x.js && git commit -qm x && git push -q origin HEAD:wip\n",
    );
    await play(w.s, bash("sh send.sh"), bash("vaultgate plan:wait later"));
    assertMatch((await w.s.fire("Stop")).notice, /reached a remote: api:x\.js\./);
    await w.git("api", "revert", "--no-commit", "HEAD");
    assertStringIncludes((await ship(w)).stderr, "a revert is under way");
  },
);
