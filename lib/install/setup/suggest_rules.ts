// The permission rules with which agents test, lint, format, build and install in a repo.
import { asObject, asText, type JsonObject, tryObject } from "../../base/json.ts";
import { statOf } from "../../base/read.ts";
import { splitLines } from "../../base/text.ts";
import { packageManager, readRepoFile } from "./suggest_checks.ts";

/** The names of the tasks that an agent needs, such as `test` and `lint:fix`. */
const EVERYDAY =
  /^(test|lint|format|fmt|fix|build|compile|check|type-?check|types)s?([:_.-][\w:.-]+)?$/;
/** A task with one of these words in its name or its command may reach beyond the repo. */
const OUTWARD = /(?<![a-z]|--)(publish|deploy|release|push|upload)(?![a-z])/i;

/** After these, a further word can name another target, such as `deploy`, so they get no arguments. */
const TAKES_MORE_TARGETS = /^(make|just|mvn|\.\/mvnw|\.\/gradlew) /;

/** The program that each npm package gives. */
const NODE_TOOLS: Record<string, string> = {
  "prettier": "prettier",
  "eslint": "eslint",
  "@biomejs/biome": "biome",
  "oxlint": "oxlint",
  "stylelint": "stylelint",
  "typescript": "tsc",
  "tsd": "tsd",
  "jest": "jest",
  "vitest": "vitest",
  "mocha": "mocha",
  "ava": "ava",
  "@playwright/test": "playwright test",
};

const PYTHON_TOOLS = ["pytest", "ruff", "black", "isort", "flake8", "pylint", "mypy", "pyright"];

const each = (program: string, verbs: string[]): string[] =>
  verbs.map((verb) => `${program} ${verb}`);
const DENO = each("deno", ["test", "lint", "fmt", "check", "install"]);
const MAVEN = ["test", "compile", "package", "verify"];

/** The commands that a file shows a repo to use. */
const TOOLCHAINS: Record<string, string[]> = {
  "deno.json": DENO,
  "deno.jsonc": DENO,
  "Cargo.toml": each("cargo", ["test", "clippy", "fmt", "build", "check", "fetch"]),
  "go.mod": [...each("go", ["test", "vet", "fmt", "build", "mod download", "mod tidy"]), "gofmt"],
  "uv.lock": each("uv", ["sync", "lock", "add"]),
  "poetry.lock": each("poetry", ["install", "lock", "add"]),
  "gradlew": each("./gradlew", ["test", "check", "build"]),
  "mvnw": each("./mvnw", MAVEN),
  "pom.xml": each("mvn", MAVEN),
  "mix.exs": each("mix", ["test", "format", "compile", "deps.get"]),
  "Gemfile": ["bundle install"],
  ".rspec": ["bundle exec rspec"],
  ".rubocop.yml": ["bundle exec rubocop"],
};

function everydayTasks(tasks: JsonObject): string[] {
  return Object.keys(tasks).filter((name) =>
    EVERYDAY.test(name) && !OUTWARD.test(JSON.stringify([name, tasks[name]]))
  );
}

function nodeCommands(repo: string): string[] {
  const manifest = tryObject(readRepoFile(repo, "package.json") ?? "");
  if (!manifest) return [];
  const manager = packageManager(repo);
  const scripts = asObject(manifest.scripts);
  const tasks = everydayTasks(scripts);
  const packages = { ...asObject(manifest.dependencies), ...asObject(manifest.devDependencies) };
  const tools = Object.keys(NODE_TOOLS).filter((name) => name in packages)
    .map((name) => NODE_TOOLS[name]);
  const runner = { npm: "npx", pnpm: "pnpm exec", yarn: "yarn", bun: "bunx" }[manager];
  return [
    ...each(manager, manager === "npm" ? ["install", "ci"] : ["install", "add"]),
    // The other package managers run any script without the word "run".
    ...each(manager, tasks.filter((name) => manager !== "npm" || name === "test")),
    ...each(`${manager} run`, tasks),
    ...each("npx", tools),
    ...each(runner, tools),
    ...manager === "pnpm"
      ? each(manager, tools.filter((name) => !(name.split(" ")[0] in scripts)))
      : [],
    ...tasks.some((name) => /\bnode\b[^&|;]* --test\b/.test(asText(scripts[name])))
      ? ["node --test"]
      : [],
  ];
}

function denoTasks(repo: string): string[] {
  const text = readRepoFile(repo, "deno.json") ?? readRepoFile(repo, "deno.jsonc") ?? "";
  // Comments and trailing commas are allowed there.
  const json = text.replace(/("(?:\\.|[^"\\])*")|\/\/.*|\/\*[^]*?\*\//g, "$1")
    .replace(/,(?=\s*[}\]])/g, "");
  return each("deno task", everydayTasks(asObject(tryObject(json)?.tasks)));
}

/** The targets of a Makefile or a justfile. */
function targetCommands(repo: string, file: string, program: string): string[] {
  // Blank lines and comments do not end a recipe.
  const lines = splitLines(readRepoFile(repo, file) ?? "").filter((line) => /^[^#]/.test(line));
  const targets = lines.join("\n").matchAll(
    /^([\w.-]+) *:(?!=)(.*(?:\n(?:[ \t]|if|else|endif).*)*)/gm,
  );
  const recipes = Object.fromEntries(
    [...targets].map(([, name, recipe]) => [name, recipe.replace(/\s/g, " ")]),
  );
  return each(program, everydayTasks(recipes));
}

function pythonCommands(repo: string): string[] {
  const files = [
    "pyproject.toml",
    "uv.lock",
    "poetry.lock",
    "requirements.txt",
    "requirements-dev.txt",
  ];
  const text = files.map((name) => readRepoFile(repo, name) ?? "").join("\n");
  const tools = PYTHON_TOOLS.filter((name) =>
    new RegExp(`\\b${name}\\b`).test(text) ||
    [`${name}.ini`, `${name}.toml`, `.${name}.toml`].some((file) => statOf(`${repo}/${file}`))
  );
  const calls = statOf(`${repo}/.pre-commit-config.yaml`) ? [...tools, "pre-commit run"] : tools;
  const manager = ["uv", "poetry"].find((name) => statOf(`${repo}/${name}.lock`));
  if (!manager) return [...calls, ...each("python -m", tools), ...each("python3 -m", tools)];
  const asModule = each("python -m", tools.filter((name) => name === "pytest"));
  return [...calls, ...each(`${manager} run`, [...calls, ...asModule])];
}

/** The rules for `run.allow`. Each allows one command. */
export function suggestRules(repos: string[]): string[] {
  const commands = repos.flatMap((repo) => [
    ...nodeCommands(repo),
    ...denoTasks(repo),
    ...targetCommands(repo, "Makefile", "make"),
    ...targetCommands(repo, "justfile", "just"),
    ...pythonCommands(repo),
    ...Object.entries(TOOLCHAINS).flatMap(([file, known]) =>
      statOf(`${repo}/${file}`) ? known : []
    ),
  ]);
  return [...new Set(commands)].map((command) =>
    TAKES_MORE_TARGETS.test(command) ? `Bash(${command})` : `Bash(${command} *)`
  );
}
