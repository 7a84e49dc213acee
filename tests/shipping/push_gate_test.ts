import {
  assert,
  assertEquals,
  assertMatch,
  assertNotMatch,
  assertStringIncludes,
} from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { planned } from "../support/coverage.ts";
import { finished, hosted, pushed, ship, whole, worked } from "../support/shipping.ts";
import {
  allowed,
  execute,
  failed,
  play,
  refused,
  review,
  run,
  succeeded,
} from "../support/workspace.ts";

const guard = (w, command, session = w.s) =>
  session.fire("PreToolUse", { tool_name: "Bash", tool_input: { command } });

Deno.test("an agent's push or pull request is refused when it would publish uncovered changes", async () => {
  using w = await hosted();
  await worked(w);
  allowed(await guard(w, "git -C api push origin HEAD:x"));
  w.write("api/late.js", "late\n");
  allowed(await guard(w, "git -C api push"));
  refused(await guard(w, "cd api && git add -A && git commit -m x && git push"), "api:late.js");
  await w.commit("api");
  for (
    const command of [
      "git -C api push",
      "cd api && git commit -am x && git -c a=b push -f origin HEAD",
      "bash -c 'cd api; env X=1 git push'",
      "cd api && gh pr create --fill",
      "gh -R acme/api pr merge 1",
      "for r in api web; do git -C $r push; done",
    ]
  ) refused(await guard(w, command), "covers api:late.js");
  refused(await guard(w, "git -C api push", await w.session()), "api:late.js");
  for (
    const command of [
      "git -C web push",
      "cd api && git push --dry-run",
      "cd api && git stash push",
      "cd api; gh pr view",
      "echo git push",
    ]
  ) {
    allowed(await guard(w, command));
  }

  Deno.removeSync(w.path("api/late.js"));
  refused(await guard(w, "git -C api push"), "api:late.js");
});

Deno.test("a branch that no review saw, and an executor's push, are refused", async () => {
  using w = await hosted(["api"]);
  await planned(w, ["one:api"]);
  const own = bash(
    "cd api && echo x > x.js && git add x.js && git commit -m x && git push origin HEAD:x",
  );
  await play(w.s, review(w.p.master), execute(w.p.steps[0], own), review(w.p.steps[0]));
  refused(w.s.transcript.calls.find(({ move }) => move === own), "shipped once it is reviewed");
  await play(
    w.s,
    bash(
      "cd api && git switch -qc side && echo y > y.js && git add . && git commit -qm y && git switch -q main",
    ),
  );
  await w.git("api", "tag", "-am", "One", "v1", "side");
  for (
    const rest of [
      "push origin side:main",
      "push --all",
      "switch side && git push origin HEAD",
      "merge side && git push",
    ]
  ) {
    refused(await guard(w, `cd api && git ${rest}`), "api:y.js on side");
  }
  refused(await guard(w, "git -C api push --tags"), "api:y.js on v1");
  allowed(await guard(w, "git -C api push origin :side"));
  allowed(await guard(w, "git -C api push origin main"));
});

Deno.test("after closing, only the plan's own session is held, and only for new code", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  await w.git("api", "stash", "-qu");
  allowed(await guard(w, "git -C api push"));
  await w.git("api", "stash", "pop", "-q");
  await play(w.s, write(w.path("api/typo.js"), "typo\n"));
  await w.commit("api");
  refused(await guard(w, "git -C api push"), "for a final review");
  allowed(await guard(w, "git -C api push", await w.session()));
});

Deno.test("Stop names unreviewed code that reached a remote regardless", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  w.write("send.sh", "cd api && git add . && git commit -qm x && git push -q origin HEAD:wip\n");
  await play(w.s, bash("sh send.sh"), bash("vaultgate plan:wait later"));
  assertNotMatch((await w.s.fire("Stop")).notice, /remote/);
  await play(
    w.s,
    bash("echo x > api/x.js; sh send.sh; rm api/x.js"),
    bash("vaultgate plan:wait later"),
  );
  assertMatch((await w.s.fire("Stop")).notice, /reached a remote[^|]*: api:x\.js\./);
});

Deno.test("but not a branch that the person pushed before the plan", async () => {
  using w = await hosted(["api"]);
  const lines = [
    "git switch -qc mine && echo a > mine.js && git add . && git commit -qm Mine",
    "git push -q origin mine && git switch -q main",
  ];
  const env = { HOME: w.home, GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z" };
  succeeded(await run("sh", ["-c", lines.join(" && ")], { cwd: w.path("api"), env }));
  await worked(w, ["api"]);
  await play(w.s, bash("vaultgate plan:wait later"));
  assertNotMatch((await w.s.fire("Stop")).notice, /remote/);
});

Deno.test("an agent ships only when the person says yes to that very call", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  const stranger = await w.session({ permit: () => false });
  refused(await stranger.call(bash("vaultgate plan:ship")), "The person said no");
  refused(await stranger.call(bash("vaultgate plan ship shop/limits")), "The person said no");
  assertMatch(stranger.transcript.asked[0], /commits and pushes the work of shop\/limits/);
  w.write("ship.sh", "vaultgate plan:ship\n");
  for (
    const hidden of [
      "sh ship.sh",
      "x=ship; vaultgate plan:$x",
      "vaultgate plan:{ship,ship} || sh -c 'vaultgate plan:ship'",
    ]
  ) {
    refused(await stranger.call(bash(hidden)), "the guard did not see this call");
  }
  refused(await stranger.call(bash("vaultgate plan:run --ship")), "for the person alone");
  failed(
    await w.cli(["plan:ship", "--ticket", "guess"], { env: { CLAUDECODE: "1" } }),
    2,
    "did not see",
  );
  allowed(await stranger.call(bash("vaultgate plan:ship --dry-run")));
  assertEquals([stranger.transcript.asked.length, await pushed(w, "api")], [2, []]);

  await w.s.call(bash("vaultgate plan:ship"));
  assertEquals(await pushed(w, "api"), ["limits"]);
  const used = /--ticket \w+/.exec(w.s.transcript.asked[0])[0];
  w.write("ship.sh", `vaultgate plan:ship ${used}\n`);
  assert((await w.s.call(bash("sh ship.sh"))).result.includes("did not see"));
});

Deno.test("/close-out is sent back if it would leave unreviewed code behind a closed plan", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  const session = await w.session();
  await session.prompt("/close-out");
  allowed(await session.fire("Stop"));
  await session.prompt("/close-out");
  await play(session, write(w.path("api/limits.js"), "simplified\n"));
  await w.commit("api");
  refused(
    await session.fire("Stop"),
    "api:limits.js. Run `vaultgate check shop/limits`, then dispatch the reviewer",
  );
  await play(session, review(w.p.master, "APPROVED"));
  allowed(await session.fire("Stop"));

  // Once its work is merged, the plan has nothing to do with what comes later.
  await w.git("api", "push", "-q", "origin", "main");
  const later = await w.session();
  await later.prompt("/close-out");
  await play(later, write(w.path("api/other.js"), "other\n"));
  allowed(await later.fire("Stop"));
});

Deno.test("code that the final review rejected is not pushed, before or after it is mended", async () => {
  using w = await hosted(["api"]);
  await worked(w, ["api"]);
  await play(w.s, review(w.p.master, "CHANGES REQUESTED\n\nlimits.js is unsafe."));
  await w.commit("api");
  const push = bash("git -C api push -q origin main");
  refused(await guard(w, "cd api && gh pr merge --squash"), "api:limits.js");
  refused(await w.s.call(push), "api:limits.js");
  const added = `${w.p.folder}/step-02-final-review.md`;
  await play(w.s, execute(added, write(w.path("api/limits.js"), "safe\n")), review(added));
  await play(w.s, review(w.p.master, "APPROVED"));
  refused(await w.s.call(push), "api:limits.js");
  await w.git("api", "push", "-q", "origin", "main");
  const stop = async () => {
    await play(w.s, bash("vaultgate plan:wait later"));
    return (await w.s.fire("Stop")).notice;
  };
  assertStringIncludes(await stop(), "has reached a remote: api:limits.js.");
  await w.commit("api");
  refused(await w.s.call(push), "it would move origin/main");
  await play(w.s, bash("git -C api push -q origin main:mended"));
  await w.git("api", "push", "-q", "origin", "main");
  assert(!(await stop()).includes("reached a remote"));
});

Deno.test("two plans from the trunk may change one file, and each be pushed", async () => {
  using w = await hosted(["api"]);
  await finished(w, ["api"]);
  succeeded(await ship(w));
  await w.git("api", "switch", "-q", "main");
  await whole(w, "shop/other", "api", bash("sed -i 's/^line 11$/other/' api/shared.js"));
  succeeded(await ship(w, "shop/other"));
  const push = bash("git -C api push -q origin shop/other");
  await play(w.s, push);
  w.write("api/shared.js", "unreviewed\n");
  await w.commit("api");
  refused(await w.s.call(push), "api:shared.js");
});
