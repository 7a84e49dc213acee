// The default check that a repo's own files suggest.
import { unlessFailed } from "../../base/errors.ts";
import { asObject, asText, tryObject } from "../../base/json.ts";
import { CONFIG_LIMIT, readText, statOf } from "../../base/read.ts";

const PACKAGE_MANAGERS = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun run",
  "bun.lockb": "bun run",
};

const DENO_TASK = /"test"\s*:\s*("|\{\s*"(command|description|dependencies)")/;

/** The command that each file suggests. A task that the repo defines comes before a tool's own. */
const SIGNS: { file: string; holds?: RegExp; command: string }[] = [
  { file: "deno.json", holds: DENO_TASK, command: "deno task test" },
  { file: "deno.jsonc", holds: DENO_TASK, command: "deno task test" },
  { file: "Makefile", holds: /^test *:(?!=)/m, command: "make test" },
  { file: "justfile", holds: /^test *:(?!=)/m, command: "just test" },
  { file: "Cargo.toml", command: "cargo test" },
  { file: "go.mod", command: "go test ./..." },
  { file: "uv.lock", holds: /^name = "pytest"/m, command: "uv run pytest" },
  { file: "poetry.lock", holds: /^name = "pytest"/m, command: "poetry run pytest" },
  { file: "pytest.ini", command: "pytest" },
  { file: "pyproject.toml", holds: /\bpytest\b/, command: "pytest" },
  { file: "gradlew", command: "./gradlew test" },
  { file: "mvnw", command: "./mvnw test" },
  { file: "pom.xml", command: "mvn test" },
  { file: "mix.exs", command: "mix test" },
  { file: ".rspec", command: "bundle exec rspec" },
];

export function suggestCheck(repo: string): string | undefined {
  // A file that cannot be read suggests nothing.
  const read = (name: string): string | undefined =>
    unlessFailed(() => readText(`${repo}/${name}`, 8 * CONFIG_LIMIT));
  const script = asText(asObject(tryObject(read("package.json") ?? "")?.scripts).test);
  if (script && !script.includes("no test specified")) {
    const manager = Object.entries(PACKAGE_MANAGERS).find(([lock]) => statOf(`${repo}/${lock}`));
    return `${manager?.[1] ?? "npm"} test`;
  }
  return SIGNS.find(({ file, holds = /^/ }) => read(file)?.match(holds))?.command;
}

/** An indented line for each repo's check. */
export function checkLines(checks: Record<string, string>): string[] {
  return Object.entries(checks).map(([name, command]) => `  ${name}: ${command}`);
}
