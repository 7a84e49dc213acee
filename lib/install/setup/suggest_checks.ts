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

/** A file, what it must hold, and the command. A task that the repo defines comes before a tool's own. */
const SIGNS: [string, RegExp, string][] = [
  ["deno.json", /"test"\s*:\s*("|\{\s*"(command|description|dependencies)")/, "deno task test"],
  ["deno.jsonc", /"test"\s*:\s*("|\{\s*"(command|description|dependencies)")/, "deno task test"],
  ["Makefile", /^test *:(?!=)/m, "make test"],
  ["justfile", /^test *:(?!=)/m, "just test"],
  ["Cargo.toml", /^/, "cargo test"],
  ["go.mod", /^/, "go test ./..."],
  ["uv.lock", /^name = "pytest"/m, "uv run pytest"],
  ["poetry.lock", /^name = "pytest"/m, "poetry run pytest"],
  ["pytest.ini", /^/, "pytest"],
  ["pyproject.toml", /\bpytest\b/, "pytest"],
  ["gradlew", /^/, "./gradlew test"],
  ["mvnw", /^/, "./mvnw test"],
  ["pom.xml", /^/, "mvn test"],
  ["mix.exs", /^/, "mix test"],
  [".rspec", /^/, "bundle exec rspec"],
];

export function suggestedCheck(repo: string): string | undefined {
  // A file that cannot be read suggests nothing.
  const read = (name: string): string | undefined =>
    unlessFailed(() => readText(`${repo}/${name}`, 8 * CONFIG_LIMIT));
  const script = asText(asObject(tryObject(read("package.json") ?? "")?.scripts).test);
  if (script && !script.includes("no test specified")) {
    const manager = Object.entries(PACKAGE_MANAGERS).find(([lock]) => statOf(`${repo}/${lock}`));
    return `${manager?.[1] ?? "npm"} test`;
  }
  return SIGNS.find(([name, sign]) => {
    const text = read(name);
    return text !== undefined && sign.test(text);
  })?.[2];
}

/** An indented line for each repo's check. */
export function checkLines(checks: Record<string, string>): string[] {
  return Object.entries(checks).map(([name, command]) => `  ${name}: ${command}`);
}
