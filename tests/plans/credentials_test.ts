import { assertEquals, assertNotMatch, assertStringIncludes } from "@std/assert";
import { maskCredentials } from "../../lib/base/secrets.ts";
import { write } from "../../lib/install/simulation/script.ts";
import { loadPlan } from "../../lib/plans/store/load.ts";
import { allowed, failed, refused, succeeded, workspace } from "../support/workspace.ts";

const SECRET = /Zq8vLm3xTt9w|hunter/;

Deno.test("a variable is masked if it is named like a password, or set to a generated value", () => {
  const isMasked = (command) => maskCredentials({ warn() {} }, command) !== command;
  const secret = [
    "PGPASSWORD=Zq8vLm3xTt9w npm test",
    "export PGPASSWORD=Zq8vLm3xTt9w; npm test",
    "PGPASSWORD=hunter npm test",
    "DB_PASS='two $words' npm test",
    "docker run --env=API_KEY=hunter2 tests",
    "DB=Zq8vLm3xTt9w npm test",
  ];
  const plain = [
    "MAX_TOKEN=4096 FIRST_PASS=yes PAD_TOKEN=None SECRET_KEY=test API_KEY=fake-key pytest",
    "Set REQUIRE_TOKEN=false, or REQUIRE_TOKEN=False. TOKEN=... is left out.",
    `API_TOKEN=process.env.API_TOKEN API_KEY='$KEY' API_KEY={{ secrets.key }} SECRET_KEY=env("KEY")`,
    "BASE=376f67d0 COMMIT=a1b2c3d4 make",
    'PGPASSWORD="$DB_PASSWORD" TOKEN=${TOKEN} npm test',
    "NODE_ENV=development CI=1 LANG=en_US.UTF-8 PYTHON=python3.12 npm test",
    "MAX_TOKENS=1000 USE_TOKEN=false DATABASE_URL=postgres://localhost:5432/test make",
    "TARGET=x86_64-unknown-linux-gnu SUITE=e2e JWT_SECRET=changeme make",
  ];
  assertEquals([...secret, ...plain].filter(isMasked), secret);
});

Deno.test("no command that writes a plan puts a check's password in the vault", async () => {
  using w = await workspace({ repos: ["api"] });
  for (
    const [at, command] of ["PGPASSWORD=hunter npm test", "DB=Zq8vLm3xTt9w npm test"].entries()
  ) {
    const words = `it works. Check: \`${command}\``;
    const id = `a/flags-${at}`;
    failed(
      await w.cli(["plan:new", id, "--step", "x", "--check", `x=${command}`]),
      2,
      "credential",
    );
    succeeded(await w.cli(["plan:new", id, "--step", `x:api:${words}`, "--request", words]));
    const revise = (...args) => w.cli(["plan:revise", id, "--reason", words, ...args]);
    failed(await revise("--check", `x=${command}`), 2, "credential");
    succeeded(await revise("--step", "x", "--step", `y:api:${words}`));

    w.write("plan.md", `# T\n## Steps\n1. Add it. Run \`${command}\`, then \`make lint\`.\n`);
    const { stdout } = succeeded(await w.cli(["plan:new", `a/from-${at}`, "--from", "plan.md"]));
    assertStringIncludes(stdout, "npm test`, since it holds a credential.");
    assertEquals((await loadPlan(w.open(), `a/from-${at}`)).steps[0].check, "make lint");
  }
  assertNotMatch(JSON.stringify(w.tree("vault")), SECRET);
});

Deno.test("plan:quick masks a password in its title", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write("api/new.js", "x\n");
  await w.git("api", "add", "new.js");
  succeeded(await w.cli(["plan:quick", "Pass PGPASSWORD=hunter to the tests"]));
  assertNotMatch(JSON.stringify(w.tree("vault")), SECRET);
});

Deno.test("a revision does not repeat a password that was written into a note by hand", async () => {
  using w = await workspace({ repos: ["api"] });
  const plan = w.plan({ schema: "api" });
  w.write(plan.steps[0], "# Schema\n\n## Plan\n\nCheck: `PGPASSWORD=hunter npm test`\n");
  const args = ["plan:revise", plan.id, "--reason", "R", "--step", "schema:api:it is fast"];
  failed(await w.cli(args), 2, "holds a credential");
  succeeded(await w.cli([...args, "--check", "schema=npm test"]));
});

Deno.test("an agent's own edit puts no credential in any note, and may keep one that is there", async () => {
  using w = await workspace({ repos: ["api"] });
  const session = await w.session();
  const line = "Use postgres://app:Zq8vLm3xTt9w@db/app.\n";
  for (const note of ["agent-notes/projects/api/Context/db.md", "Inbox.md", "a/plans/b/idea.md"]) {
    const path = w.path(`vault/${note}`);
    refused(await session.call(write(path, line)), "holds a password");
    allowed(await session.call(write(path, "Use $DATABASE_URL.\n")));
    w.write(path, line);
    allowed(await session.call(write(path, `${line}It is slow.\n`)));
  }
});
