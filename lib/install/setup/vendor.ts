// Copies the packages that the scripts import out of Deno's cache, so that an install needs neither
// that cache nor a network.
import { walkSync } from "@std/fs/walk";
import { dirname } from "@std/path/posix/dirname";
import { join } from "@std/path/posix/join";
import type { Environment } from "../../base/environment.ts";
import { Failure } from "../../base/errors.ts";
import { asObject, formatJson, readObject } from "../../base/json.ts";
import { inheritedVariables, runProgram } from "../../base/programs.ts";
import { SOURCE } from "../../workspace/source.ts";
import { IMPORT_MAP } from "../wiring.ts";

/** The part of `deno info --json` that is used. */
interface Graph {
  modules: {
    specifier: string;
    local?: string;
    error?: string;
    npmPackage?: string;
    dependencies?: { specifier: string; code?: { specifier?: string; error?: string } }[];
  }[];
  redirects: Record<string, string>;
  npmPackages?: Record<string, { name: string; localPath: string }>;
}

function importedPackages(folder: string): string[] {
  const sources = [...walkSync(folder, { includeDirs: false })]
    .filter(({ name }) => name.endsWith(".ts")).map(({ path }) => Deno.readTextFileSync(path));
  return [...new Set(sources.flatMap((text) => text.match(/(?<=from ")@std\/[\w/-]+/g) ?? []))];
}

async function moduleGraph(entry: string, env: Environment): Promise<Graph> {
  const args = ["info", "--json", "--config", join(SOURCE, "deno.json"), entry];
  const options = { cwd: SOURCE, variables: { ...inheritedVariables(env), NO_COLOR: "1" } };
  const { code, stdout, stderr } = await runProgram(Deno.execPath(), args, options);
  const graph: Graph | undefined = code ? undefined : JSON.parse(stdout);
  const cause = graph ? graph.modules.find(({ error }) => error)?.error : stderr;
  if (graph && !cause) return graph;
  throw new Failure(`Cannot copy the @std packages: ${cause?.trim()}`);
}

/** An npm package's one file, as an ES module. Loading CommonJS would double a script's start-up. */
function npmModule(folder: string): string {
  const manifest = readObject(join(folder, "package.json")) ?? {};
  const esm = asObject(asObject(manifest.exports)["."]).import;
  const text = Deno.readTextFileSync(join(folder, String(esm ?? manifest.main)));
  return esm ? text : `const module = {};\n${text}\nexport default module.exports;\n`;
}

/** Writes `deps/` and the import map into `stage`, for the scripts that are already there. */
export async function vendorPackages(stage: string, env: Environment): Promise<void> {
  const entry = join(stage, "entry.ts");
  const lines = importedPackages(stage).map((name) => `import "${name}";\n`);
  Deno.writeTextFileSync(entry, lines.join(""));
  const graph = await moduleGraph(entry, env).finally(() => Deno.removeSync(entry));
  const copies = new Map<string, string>();
  for (const { specifier, local, npmPackage } of graph.modules) {
    if (local === entry || !(local || npmPackage)) continue;
    const npm = npmPackage ? graph.npmPackages![npmPackage] : undefined;
    const copy = npm
      ? `deps/npm/${npm.name}.mjs`
      : specifier.includes("/.std/")
      ? `deps/linked/${specifier.split("/.std/").at(-1)}`
      : `deps/jsr${new URL(specifier).pathname}`;
    copies.set(specifier, `./${copy}`);
    Deno.mkdirSync(dirname(join(stage, copy)), { recursive: true });
    const text = npm ? npmModule(npm.localPath) : Deno.readTextFileSync(local!);
    Deno.writeTextFileSync(join(stage, copy), text);
  }
  const imports: Record<string, string> = {};
  for (const { specifier, code } of graph.modules.flatMap((module) => module.dependencies ?? [])) {
    if (specifier.startsWith(".") || specifier.startsWith("node:") || !code) continue;
    let target = code.specifier ?? "";
    while (graph.redirects[target]) target = graph.redirects[target];
    const copy = copies.get(target);
    if (!copy) {
      throw new Failure(`Cannot copy "${specifier}": ${code.error ?? "Deno did not resolve it"}.`);
    }
    imports[specifier] = copy;
  }
  Deno.writeTextFileSync(join(stage, IMPORT_MAP), formatJson({ imports }));
}

/** Which packages an installed copy runs on. */
export function packagesInUse(install: string): string {
  const copies = Object.values(readObject(join(install, IMPORT_MAP))?.imports ?? {}).join(" ");
  if (copies.includes("deps/npm/")) return "the offline adapters";
  return copies.includes("deps/linked/")
    ? "the real packages, linked from .std/"
    : "the real packages, from JSR";
}
