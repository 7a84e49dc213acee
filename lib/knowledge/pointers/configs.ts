// The Obsidian and crew configs, which map a vault's name to a folder on this machine.
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessMissing } from "../../base/errors.ts";
import { isObject, type JsonObject, parseObject } from "../../base/json.ts";
import { absolute } from "../../base/paths.ts";
import { CONFIG_LIMIT, readText } from "../../base/read.ts";
import { unresolvedOnError } from "./pointer.ts";

const MAX_DEPTH = 100;
const ROLES = [undefined, "primary", "recall", "ignore"];

interface VaultEntry {
  path: string;
  role?: "primary" | "recall" | "ignore";
  default?: boolean;
}

interface ObsidianConfig {
  /** In the file's order. */
  vaults?: Map<string, VaultEntry>;
  vaultPath?: string;
}

/** Refuses what `JSON.parse` lets by: a repeated key, where the last would win unseen, and deep nesting. */
function checkStructure(text: string, path: string): void {
  const open: Set<string>[] = [];
  for (const [token, key, colon] of text.matchAll(/("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[[\]{}]/g)) {
    if (token === "{" || token === "[") open.push(new Set());
    else if (!key) open.pop();
    if (open.length > MAX_DEPTH) {
      throw new Failure(`Cannot read "${path}": it is nested more than ${MAX_DEPTH} deep.`);
    }
    if (!colon) continue;
    const keys = open[open.length - 1];
    if (keys.size === keys.add(JSON.parse(key)).size) {
      throw new Failure(`Cannot read "${path}": the key ${key} is repeated.`);
    }
  }
}

/** `undefined` only when nothing is at the path. */
function readConfig(path: string): JsonObject | undefined {
  if (!unlessMissing(() => Deno.lstatSync(path))) return;
  const text = readText(path, CONFIG_LIMIT);
  if (text === undefined) throw new Failure(`Cannot read "${path}": it is a dangling link.`);
  const config = parseObject(text, path);
  checkStructure(text, path);
  return config;
}

function expect(holds: boolean, path: string, field: string, wanted: string): asserts holds {
  if (!holds) throw new Failure(`Cannot read "${path}": "${field}" must be ${wanted}.`);
}

export function obsidianConfig(env: Environment): ObsidianConfig | undefined {
  const given = env.get("CREW_OBSIDIAN_CONFIG") ?? "~/.claude/obsidian/config.json";
  const path = absolute(env.cwd, given, env.home);
  return unresolvedOnError("no-vault-config", () => {
    const config = readConfig(path);
    if (!config) return;
    const { vaults, vaultPath } = config;
    expect(vaultPath === undefined || typeof vaultPath === "string", path, "vaultPath", "a string");
    expect(vaults === undefined || isObject(vaults), path, "vaults", "an object");
    const entries = Object.entries((vaults ?? {}) as Record<string, VaultEntry>);
    for (const [name, entry] of entries) {
      const field = `vaults.${name}`;
      expect(isObject(entry), path, field, "an object");
      expect(typeof entry.path === "string", path, `${field}.path`, "a string");
      expect(ROLES.includes(entry.role), path, `${field}.role`, "primary, recall or ignore");
      const isFlag = entry.default === undefined || typeof entry.default === "boolean";
      expect(isFlag, path, `${field}.default`, "true or false");
    }
    return { vaults: vaults && new Map(entries), vaultPath };
  });
}

function crewSetting(path: string): string | null {
  const { memory = {} } = readConfig(path) ?? {};
  expect(isObject(memory), path, "memory", "an object");
  const { vaultPath = null } = memory;
  const isValid = vaultPath === null || typeof vaultPath === "string";
  expect(isValid, path, "memory.vaultPath", "a string or null");
  return vaultPath;
}

/** `memory.vaultPath` from the repo's crew config, else the user's. Empty means unset. */
export function crewPath(env: Environment): string | undefined {
  const [repo, user] = [`${env.cwd}/.crew/config.json`, `${env.home}/.claude/crew/config.json`]
    .map((path) => unresolvedOnError("no-vault-config", () => crewSetting(path)));
  return (repo ?? user) || undefined;
}
