// The default check that a repo's own files suggest.
import { unlessFailed } from "../../base/errors.ts";
import { asObject, asText, tryObject } from "../../base/json.ts";
import { CONFIG_LIMIT, readStart, statOf } from "../../base/read.ts";

const LOCKFILES = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
} as const;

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

/** A file that cannot be read suggests nothing. */
export function readRepoFile(repo: string, name: string): string | undefined {
  return unlessFailed(() => readStart(`${repo}/${name}`, 8 * CONFIG_LIMIT));
}

export function packageManager(repo: string): "npm" | "pnpm" | "yarn" | "bun" {
  return Object.entries(LOCKFILES).find(([file]) => statOf(`${repo}/${file}`))?.[1] ?? "npm";
}

export function suggestCheck(repo: string): string | undefined {
  const manifest = tryObject(readRepoFile(repo, "package.json") ?? "");
  const script = asText(asObject(manifest?.scripts).test);
  if (script && !script.includes("no test specified")) {
    const manager = packageManager(repo);
    // `bun test` is Bun's own runner, and not the script.
    return manager === "bun" ? "bun run test" : `${manager} test`;
  }
  return SIGNS.find(({ file, holds = /^/ }) => readRepoFile(repo, file)?.match(holds))?.command;
}

/** A line for each repo's check. */
export function checkLines(checks: Record<string, string>): string[] {
  return Object.entries(checks).map(([name, command]) => `${name}: ${command}`);
}
