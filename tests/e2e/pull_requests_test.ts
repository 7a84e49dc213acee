// Pull requests in each of their states, through the real `gh` that is on PATH.
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { GitHub } from "../support/github.ts";
import { BRANCH, finished, hosted, pushed, whole, worked } from "../support/shipping.ts";
import { failed, play, review, succeeded } from "../support/workspace.ts";

function testOnGitHub(name, test) {
  Deno.test(name, async () => {
    using w = await hosted(["api"], null);
    await using hub = new GitHub(w);
    await hub.host("api");
    await test(w, hub, (...args) => w.cli(["plan:ship", ...args], { env: hub.env }));
  });
}

/** Adds approved work to a plan that was shipped. */
async function addWork(w, text, reply = "APPROVED") {
  w.write("api/limits.js", text);
  await play(w.s, review(w.p.master, reply));
}

testOnGitHub(
  "a draft opens with the reviewer's words, which shipping again updates until a person edits them",
  async (w, hub, ship) => {
    const describing = (text) => `APPROVED\n\n~~~description\n${text}\n\n- [ ] Tested\n~~~`;
    await worked(w, ["api"]);
    await play(w.s, review(w.p.master, describing("First words.")));
    succeeded(await ship("--draft"));
    const [pull] = hub.pulls;
    assertEquals(pull.draft, true);
    assertMatch(pull.body, /^<!--.*-->\n\nFirst words\./);

    await addWork(w, "second\n", describing("Second words."));
    succeeded(await ship());
    assertMatch(pull.body, /^<!--.*-->\n\nSecond words\./);

    pull.body = pull.body.replace("[ ]", "[x]").replaceAll("\n", "\r\n");
    await addWork(w, "third\n", `Follow-up: Add a test.\n\n${describing("Third words.")}`);
    succeeded(await ship());
    assertMatch(pull.body, /Second words\.\n\n- \[x\] Tested[^]*Add a test\./);
    assertEquals(hub.pulls.length, 1);
  },
);

testOnGitHub(
  "a branch that is pushed to a fork opens its pull request in the project",
  async (w, hub, ship) => {
    await hub.fork("api", "me");
    await w.git("api", "config", "remote.pushDefault", "me");
    hub.open("api", BRANCH, { fork: "other", headRefOid: "0".repeat(40) });
    await finished(w, ["api"]);
    succeeded(await ship());
    succeeded(await ship());
    assertEquals(hub.pulls.map(({ fork, baseRefName }) => [fork, baseRefName]), [
      ["other", "main"],
      ["me", "main"],
    ]);
    assertEquals([await pushed(w, "me-api"), await pushed(w, "api")], [["limits"], []]);
  },
);

testOnGitHub(
  "an open pull request moves to the trunk once the one below it is merged",
  async (w, hub, ship) => {
    await finished(w, ["api"]);
    succeeded(await ship());
    await whole(w, "shop/other", "api", write(w.path("api/b.js"), "b\n"));
    assertStringIncludes(succeeded(await ship()).stdout, `into ${BRANCH}`);
    hub.pulls[0].state = "MERGED";
    await w.git("api", "push", "-q", "origin", `${BRANCH}:main`);
    assertStringIncludes(succeeded(await ship()).stdout, "into main");
    assertEquals(hub.pulls.map(({ baseRefName }) => baseRefName), ["main", "main"]);
  },
);

testOnGitHub(
  "a pull request that is closed, or updated and merged, is never opened again",
  async (w, hub, ship) => {
    await finished(w, ["api"]);
    succeeded(await ship());
    const [pull] = hub.pulls;
    const bare = hub.bare("api");
    const update = ["commit-tree", "-p", BRANCH, "-m", "Update branch", `${BRANCH}^{tree}`];
    Object.assign(pull, { state: "CLOSED", headRefOid: await w.git(bare, ...update) });
    await w.git(bare, "branch", "-qD", BRANCH);
    failed(await ship(), 1, "was closed without merging");
    pull.state = "MERGED";
    assertStringIncludes(succeeded(await ship()).stdout, "merged already");
    await addWork(w, "later\n");
    failed(await ship(), 1, `is merged, and ${BRANCH} has newer commits`);
    assertEquals([hub.pulls.length, await hub.tip("api", BRANCH)], [1, ""]);

    pull.closedAt = "2020-01-01T00:00:00Z";
    succeeded(await ship());
    assertEquals(hub.pulls.length, 2, "One from before the plan is another's.");
  },
);

for (const [login, target] of [["me", "topic"], ["teammate", BRANCH]]) {
  testOnGitHub(
    `work on a pushed branch whose pull request is by ${login} goes to ${target}`,
    async (w, hub, ship) => {
      await w.git("api", "switch", "-qc", "topic");
      w.write("api/early.js", "early\n");
      const early = await w.commit("api");
      await w.git("api", "push", "-q", "origin", "topic");
      hub.open("api", "topic", { author: { login }, body: "Their words." });
      await finished(w, ["api"]);
      succeeded(await ship());
      const isOwn = login === "me";
      assertEquals(await hub.tip("api", "topic") !== early, isOwn);
      assertMatch(hub.pulls[0].body, isOwn ? /^Their words\.\n\n<!--/ : /^Their words\.$/);
      const { headRefName, baseRefName } = hub.pulls.at(-1);
      assertEquals([headRefName, baseRefName], [target, isOwn ? "main" : "topic"]);
    },
  );
}

for (const state of ["OPEN", "MERGED"]) {
  testOnGitHub(
    `a quick change on a shipped plan's branch has one review, with its pull request ${state}`,
    async (w, hub, ship) => {
      await finished(w, ["api"]);
      succeeded(await ship());
      Object.assign(hub.pulls[0], { state, body: `Mine.\n\n${hub.pulls[0].body}` });
      const { body } = hub.pulls[0];
      const shipped = await hub.tip("api", BRANCH);
      w.write("api/limits.js", "mended\n");
      await play(w.s, bash('vaultgate plan:quick "Mend the limit"'));
      await play(w.s, review(`${w.vault}/quick/plans/mend-the-limit/step-01-mend-the-limit.md`));
      succeeded(await ship());
      const isAdded = await hub.tip("api", BRANCH) !== shipped;
      assertEquals([isAdded, hub.pulls.length], state === "OPEN" ? [true, 1] : [false, 2]);
      assertStringIncludes(hub.pulls[0].body, body.slice(0, body.lastIndexOf("<!--")));
    },
  );
}
