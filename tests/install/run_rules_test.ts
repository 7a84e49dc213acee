// The commands that `init --checks` lets the runner's agents run.
import { assertEquals, assertStringIncludes } from "@std/assert";
import { isAllowed } from "../../lib/claude/permissions.ts";
import { suggestRules } from "../../lib/install/setup/suggest_rules.ts";
import { deniedCall } from "../../lib/runner/denials.ts";
import { failed, Scratch, succeeded, workspace } from "../support/workspace.ts";

const PACKAGE = {
  scripts: {
    "test": "node --test",
    "lint:fix": "eslint --fix .",
    "build": "tsc && npm publish",
    "build:deploy": "sh x.sh",
    "check) *": "true",
    "start": "node .",
  },
  devDependencies: { prettier: "3" },
};
const MAKEFILE = "test:\n\tgo test\nlint: test\n\tvet\nbuild:\n\tdocker push x\ndeploy:\n\tsh x\n";

/** A repo's files, the commands that its agents may run, and some that they may not. */
const CASES = [
  [
    { "package.json": PACKAGE },
    [
      "npm test",
      "npm run lint:fix -- a.js",
      "npx prettier --write .",
      "npm install",
      "npm ci",
      "node --test a.js",
    ],
    [
      "npm run build",
      "npm run build:deploy",
      "npm run start",
      "npm publish",
      "npx eslint",
      "node a.js",
      "npm run check",
    ],
  ],
  [{ "package.json": PACKAGE, "pnpm-lock.yaml": "" }, [
    "pnpm test",
    "pnpm lint:fix",
    "pnpm exec prettier .",
    "pnpm install",
    "pnpm add ms --filter api",
    "pnpm prettier .",
  ], ["npm install", "pnpm exec sh"]],
  [{ "package.json": PACKAGE, "yarn.lock": "" }, ["yarn test", "yarn prettier .", "yarn install"], [
    "yarn publish",
  ]],
  [
    { "package.json": PACKAGE, "bun.lock": "" },
    ["bun run test", "bunx prettier .", "bun install"],
    ["bun run a.js"],
  ],
  [
    {
      "deno.jsonc": '{ // Tasks.\n "tasks": { "check": "deno check https://a/b", "dev": "x", }, }',
    },
    ["deno task check", "deno fmt", "deno test -A"],
    ["deno task dev", "deno run a.ts"],
  ],
  [{ "Makefile": MAKEFILE }, ["make test", "make lint"], [
    "make build",
    "make deploy",
    "make test deploy",
  ]],
  [{ "Makefile": "test:\r\n\tgo test\r\nbuild:\r\n\tx\r\n\r\n# Share.\r\n\ttwine upload\r\n" }, [
    "make test",
  ], ["make build"]],
  [{ "Makefile": new Uint8Array([35, 0xe9, 10, ...new TextEncoder().encode("test:\n")]) }, [
    "make test",
  ], []],
  [{ "ruff.toml": "", ".pre-commit-config.yaml": "" }, ["ruff check", "pre-commit run -a"], [
    "pre-commit install",
  ]],
  [{ "justfile": "fmt:\n    cargo fmt\n" }, ["just fmt"], ["just test"]],
  [{ "Cargo.toml": "" }, ["cargo test a", "cargo clippy", "cargo fmt", "cargo build"], [
    "cargo publish",
    "cargo install a",
  ]],
  [{ "go.mod": "" }, ["go test ./...", "gofmt -w .", "go mod tidy"], ["go run ."]],
  [{ "uv.lock": 'name = "pytest"\nname = "ruff"' }, [
    "uv run pytest -q",
    "uv run ruff format",
    "uv run python -m pytest",
    "uv sync",
    "uv add idna",
  ], ["uv run a.py", "uv publish"]],
  [{ "poetry.lock": 'name = "black"' }, ["poetry run black .", "poetry install"], [
    "poetry run pytest",
  ]],
  [{ "pytest.ini": "" }, ["pytest", "python3 -m pytest"], ["python3 a.py"]],
  [{ "gradlew": "" }, ["./gradlew test", "./gradlew build"], ["./gradlew build publish"]],
  [{ "mvnw": "", "pom.xml": "" }, ["./mvnw test", "mvn verify"], ["mvn verify deploy"]],
  [{ "mix.exs": "" }, ["mix test", "mix format", "mix deps.get"], ["mix hex.publish"]],
  [{ "Gemfile": "", ".rspec": "" }, ["bundle exec rspec a", "bundle install"], [
    "bundle exec rake",
  ]],
  [{ "package.json": "{" }, [], ["npm install"]],
];

Deno.test("each kind of repo gets its own everyday commands, and no others", () => {
  for (const [files, allowed, denied] of CASES) {
    using w = new Scratch();
    for (const [name, content] of Object.entries(files)) w.write(name, content);
    const rules = suggestRules([w.root]);
    assertEquals([...allowed, ...denied].filter((command) => isAllowed(rules, command)), allowed);
  }
});

Deno.test("only init --checks fills run.allow, prints it, and keeps the person's own list", async () => {
  using w = await workspace({ repos: ["api"] });
  w.write("api/package.json", { scripts: { lint: "eslint ." } });
  w.configure({ run: { idleMinutes: 5 } });
  const settings = w.read(w.settings);
  const init = async (...flags) => succeeded(await w.cli(["init", ...flags])).stdout;
  const stored = () => w.json(".claude/vaultgate.json").run;
  assertStringIncludes(await init(), "under plan:run, unasked: run init again with --checks");
  assertStringIncludes((await w.cli(["doctor"])).stdout, 'warning "run.allow" is empty');
  assertEquals(stored(), { idleMinutes: 5 });

  const allow = ["Bash(npm install *)", "Bash(npm ci *)", "Bash(npm run lint *)"];
  assertStringIncludes(await init("--checks"), allow.join("\n  "));
  assertEquals([stored(), w.read(w.settings)], [{ idleMinutes: 5, allow }, settings]);

  w.configure({ run: { allow: [allow[0]] } });
  assertStringIncludes(await init("--checks"), `also suggest:\n  ${allow[1]}`);
  assertEquals(stored(), { allow: [allow[0]] });
  w.write("api/package.json", '{"scripts": {},}');
  assertStringIncludes(await init("--checks"), 'package.json": it is not valid JSON');
  w.configure({ run: { allow: ["npm test"] } });
  failed(await w.cli(["plan:status"]), 1, "must be a list of permission rules");
});

Deno.test("a denial gets the narrowest rule that works, or says that none does", async () => {
  using w = await workspace({ repos: ["api"] });
  const rulesFor = (tool, input) => deniedCall(w.open(), { tool, input }).rules;
  assertEquals(rulesFor("Bash", { command: "uv run --frozen pytest -q" }), [
    "Bash(uv run --frozen pytest *)",
  ]);
  assertEquals(rulesFor("Bash", { command: "npm run e2e -- a" }), ["Bash(npm run e2e *)"]);
  for (const start of ["yarn workspace api add", "pnpm --filter api run e2e"]) {
    assertEquals(rulesFor("Bash", { command: `${start} a` }), [`Bash(${start} *)`]);
  }
  const file_path = `${w.worktrees}/shop/limits/main/api/.pre-commit-config.yaml`;
  assertEquals(rulesFor("Edit", { file_path }), []);
});
