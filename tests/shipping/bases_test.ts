// Which branch is pushed, into which base, and what the final review is shown of it.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { planned } from "../support/coverage.ts";
import {
  bareOf,
  BRANCH,
  finished,
  hosted,
  pushed,
  ship,
  squashMerge,
  whole,
  worked,
} from "../support/shipping.ts";
import { execute, failed, play, promptOfReview, review, succeeded } from "../support/workspace.ts";

async function shippedTo(w) {
  const [{ branch, base }] = succeeded(await ship(w, "--json")).json.repos;
  return [branch, base];
}

async function commitFile(w, name) {
  w.write(`api/${name}`, `text of ${name}\n`);
  await w.commit("api");
}

Deno.test("a parent branch that is only local is no base, and its commits are reviewed", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "switch", "-qc", "spike");
  await commitFile(w, "early.js");
  await w.git("api", "switch", "-qc", "topic");
  await worked(w, ["api"]);
  assertStringIncludes(await promptOfReview(w, w.p.master, "APPROVED"), "+text of early.js");
  assertEquals(await shippedTo(w), ["topic", "main"]);
});

Deno.test("with an upstream that was never fetched, unpushed commits are reviewed", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "remote", "add", "upstream", bareOf(w, "api"));
  await commitFile(w, "early.js");
  await worked(w, ["api"]);
  const prompt = await promptOfReview(w, w.p.master, "APPROVED");
  assert(prompt.includes("+text of early.js") && !prompt.includes("+line 1\n"), prompt);
  failed(await ship(w), 2, "only the user's local main has");
  succeeded(await w.cli(["plan:override", "accept", "--reason", "It may go too."]));
  assertEquals(await shippedTo(w), [BRANCH, "main"]);
});

for (const knowledge of ["no other branch", "another branch", "no fetch", "a fork's HEAD"]) {
  Deno.test(`a trunk of any name is not pushed to, with ${knowledge}`, async () => {
    using w = await hosted(["api"], null);
    await w.git("api", "branch", "-m", "production");
    if (knowledge !== "no other branch") await w.git("api", "branch", "older");
    await commitFile(w, "later.js");
    await w.git(".", "clone", "-q", "--bare", "api", bareOf(w, "api"));
    const fetch = knowledge === "no fetch" ? [] : ["-f"];
    await w.git("api", "remote", "add", ...fetch, "origin", bareOf(w, "api"));
    await w.git("api", "remote", "set-head", "origin", "--delete");
    if (knowledge === "a fork's HEAD") {
      await w.git("api", "remote", "set-head", "origin", "production");
      await w.git("api", "remote", "add", "-f", "upstream", bareOf(w, "api"));
    }
    const trunk = await w.git("api", "rev-parse", "HEAD");
    await finished(w, ["api"]);
    assertEquals(await shippedTo(w), [BRANCH, "production"]);
    assertEquals(await w.git(bareOf(w, "api"), "rev-parse", "production"), trunk);
  });
}

Deno.test("a branch made from a release branch goes into that", async () => {
  using w = await hosted(["api"]);
  await w.git("api", "branch", "release-1");
  await commitFile(w, "next.js");
  await w.git("api", "push", "-q", "origin", "main", "release-1");
  await w.git("api", "switch", "-qc", "hotfix", "release-1");
  await finished(w, ["api"]);
  assertEquals(await shippedTo(w), ["hotfix", "release-1"]);
});

Deno.test("in a fork, the pull request names its owner, and a stacked one waits for its base", async () => {
  using w = await hosted(["api"], null);
  await w.git("api", "config", `url.${w.base}/.insteadOf`, "http://github.localhost/");
  for (const [remote, owner] of [["origin", "fork"], ["upstream", "acme"]]) {
    await w.git(".", "clone", "-q", "--bare", "api", `${w.base}/${owner}/api.git`);
    await w.git("api", "remote", "add", "-f", remote, `http://github.localhost/${owner}/api.git`);
  }
  await finished(w, ["api"]);
  assertStringIncludes(
    succeeded(await ship(w)).stdout,
    `gh is not installed. To open it: gh pr create --head fork:${BRANCH} --base main --repo github.localhost/acme/api`,
  );
  await whole(w, "shop/other", "api", write(w.path("api/b.js"), "b\n"));
  assertStringIncludes(succeeded(await ship(w, "shop/other")).stdout, "only your fork has");
  assertEquals(await w.git(`${w.base}/acme/api.git`, "branch"), "* main");
});

Deno.test("shipping again from an unrelated branch says where the work is", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await w.git("api", "switch", "-qc", "hotfix", "main");
  await commitFile(w, "mine.js");
  failed(await ship(w), 2, `on the branch ${BRANCH}, which is not checked out. Switch to it.`);
  assertEquals(await pushed(w, "api", "hotfix"), []);
});

Deno.test("the final review is told of a file that only the branch's history has", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const [step] = w.p.steps;
  await play(
    w.s,
    review(w.p.master),
    execute(step, bash("cd api; echo a >a.js; echo b >dump.sql; git add -A; git commit -qm Work")),
    review(step, "CHANGES REQUESTED\nThe dump has customer data."),
    execute(step, bash("cd api; git rm -q dump.sql; git commit -qm Drop")),
    review(step),
  );
  assertStringIncludes(await promptOfReview(w, w.p.master, "APPROVED"), "squashed: api:dump.sql.");
});

Deno.test("a branch that is not checked out is not pushed without the receipts that its repo tracks", async () => {
  using w = await hosted(["."]);
  w.configure({ ship: { notes: true } });
  w.write("vault/Home.md", "# Home\n");
  await w.commit(".");
  await w.git(".", "push", "-q", "origin", "main");
  await finished(w, ["."]);
  succeeded(await ship(w));
  await w.git(".", "push", "-q", "origin", `:${BRANCH}`);
  await w.git(".", "reset", "-q", "HEAD~1");
  await w.git(".", "switch", "-q", "main");
  failed(await ship(w, BRANCH), 1, "Switch to it");
  await w.git(".", "switch", "-q", BRANCH);
  succeeded(await ship(w, BRANCH));
  assertEquals((await pushed(w, "."))[0], `Record the plan and reviews of ${BRANCH}`);
});

Deno.test("on any host, a base that was merged and deleted is not pushed again", async () => {
  using w = await hosted(["api"]);
  await whole(w, BRANCH, "api", bash("sed -i 's/^line 2$/first/' api/shared.js"));
  succeeded(await ship(w));
  await squashMerge(w, "api");
  await w.git(bareOf(w, "api"), "branch", "-D", BRANCH);
  await w.git("api", "fetch", "-qp");
  await whole(w, "shop/more", "api", bash("sed -i 's/^line 12$/second/' api/shared.js"));
  assertStringIncludes(succeeded(await ship(w)).stdout, "on shop/more, into main");
});
