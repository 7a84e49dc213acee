import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { isAllowed, ruleAgainst } from "../../lib/claude/permissions.ts";
import { bash } from "../../lib/install/simulation/script.ts";
import { check, checked } from "../support/checks.ts";
import { allowed, refused } from "../support/workspace.ts";

const COMMAND = "touch ../ran";

/** A session whose person answers each prompt with `w.answer`. */
async function asking(options = {}, steps = undefined) {
  const w = await checked(COMMAND, steps);
  w.s = await w.session({ permit: () => w.answer, ...options });
  return Object.assign(w, {
    answer: false,
    asked: w.s.transcript.asked,
    rules: (permissions) => w.write(".claude/settings.local.json", { permissions }),
  });
}

Deno.test("an allow rule must cover every part of a command", () => {
  const rules = [
    "Bash(npm test *)",
    "Bash(make:*)",
    "Bash(ls)",
    "Bash(git * --stat)",
    "Read",
    "Bash(a > b)",
  ];
  for (
    const command of [
      "npm test",
      "npm test -- 'a (b)' \"c;\"",
      "cd api && make all 2>&1 | ls",
      "git diff --stat",
      "a > b",
    ]
  ) assert(isAllowed(rules, command), command);
  for (
    const command of [
      "npm tests",
      "ls -l",
      "npm test; rm x",
      "npm test && rm x",
      "npm test | sh",
      "npm test\nrm x",
      "npm test & rm x",
      "npm test $(rm x)",
      'npm test "`rm x`"',
      "npm test > x",
      "X=1 npm test",
      "cd / && make",
      "cd a/../.. && make",
      "make <(rm x)",
      "make \\'; rm x; \\'",
      "git diff; rm --stat",
      "",
    ]
  ) assert(!isAllowed(rules, command), command);
  assert(isAllowed(["Bash"], "a $(b)"));
});

Deno.test("a deny rule applies to any part of a command", () => {
  for (
    const command of [
      "rm x",
      "true && rm x",
      "echo $(rm x)",
      "A=1 rm x",
      "timeout 5 /bin/rm x",
      "sh -c 'ls; rm x'",
      "(rm x)",
      "npx --yes rm x",
      "script -q /dev/null rm x",
      "echo 'rm x' | sh",
    ]
  ) assertEquals(ruleAgainst(["Bash(ls x)", "Bash(rm *)"], command), "Bash(rm *)", command);
  assertEquals(ruleAgainst(["Bash(rm *)"], "npm run rm x"), undefined);
  assertEquals(ruleAgainst(["Bash(rm *)"], "npx rimraf x"), undefined);
});

Deno.test("a step's own command is asked about once, for that text and that plan", async () => {
  using w = await asking();
  refused(await w.s.call(check()), "The person said no");
  assertStringIncludes(w.asked[0], `\n${COMMAND}`);
  assert(!w.exists("ran"));
  w.answer = true;
  allowed(await w.s.call(check()));
  allowed(await w.s.call(check(" --step 1")));
  assertEquals([w.asked.length, w.exists("ran")], [2, true]);
  const other = w.plan({ schema: "api" }, "shop/other");
  w.edit(other.steps[0], (text) => `${text}Check: \`${COMMAND}\`\n`);
  allowed(await w.s.call(check(" shop/other")));
  w.edit(w.step, (text) => text.replace("ran", "ran2"));
  allowed(await w.s.call(check(" shop/limits")));
  assertEquals(w.asked.length, 4);
});

Deno.test("a call that the guard did not see is refused, even after a prompt was declined", async () => {
  using w = await asking();
  await w.s.call(check());
  w.write("hidden.sh", "vaultgate check\n");
  for (
    const line of [
      "sh hidden.sh",
      "vaultgate $(echo check)",
      "sh -c 'vaultgate check'",
      "s=1; vaultgate check --step $s",
    ]
  ) {
    refused(await w.s.call(bash(line)), "the guard did not see this call");
  }
  assert(!w.exists("ran"));
});

Deno.test("a note that changes between the guard and the run is not run", async () => {
  using w = await asking();
  w.answer = true;
  const swap = (from, to) => bash(`sed -i s/${from}/${to}/ ${w.step} && vaultgate check`);
  refused(await w.s.call(swap("ran", "evil")), "has changed since");
  allowed(await w.s.call(check()));
  refused(await w.s.call(swap("evil", "worse")), "has changed since");
  assertEquals([w.asked.length, w.exists("worse")], [2, false]);
});

Deno.test("one prompt shows the commands of every call and every step", async () => {
  using w = await asking({}, { a: "api", b: "web" });
  w.edit(w.p.steps[1], (text) => `${text}Check: \`touch ../second\`\n`);
  const twice = bash(
    "echo 'vaultgate check'; vaultgate check --step 1 && CI=1 timeout 99 vaultgate check --step=2",
  );
  await w.s.call(check());
  w.answer = true;
  assert(allowed(await w.s.call(twice)).result.startsWith("vaultgate check\n"));
  for (const prompt of w.asked) assertStringIncludes(prompt, `${COMMAND}\ntouch ../second`);
  assertEquals([w.asked.length, w.exists("ran"), w.exists("second")], [2, true, true]);
});

Deno.test("allow rules, the mode and the config spare the prompt, and give no lasting consent", async () => {
  using w = await asking();
  allowed(
    await (await w.session({ mode: "bypassPermissions", permit: () => false })).call(check()),
  );
  w.rules({ allow: ["Bash(touch *)"] });
  allowed(await w.s.call(check()));
  w.rules({ allow: ["Bash(touch *)"], ask: ["Bash(touch ../*)"] });
  refused(await w.s.call(check()), "The person said no");
  w.rules({});
  refused(await w.s.call(check()), "The person said no");
  w.configure({ checks: { web: COMMAND } });
  allowed(await w.s.call(check()));
});

Deno.test("a deny rule wins over consent, the mode and the config", async () => {
  using w = await asking();
  w.answer = true;
  allowed(await w.s.call(check()));
  w.configure({ checks: { api: COMMAND } });
  w.write(`${w.home}/.claude/settings.json`, { permissions: { deny: ["Bash(touch:*)"] } });
  refused(
    await (await w.session({ mode: "bypassPermissions" })).call(check()),
    "Bash(touch:*) denies it",
  );
});
