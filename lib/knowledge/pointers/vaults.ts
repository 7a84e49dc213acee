// From a vault's name to its folder, and from there to a note. Nothing is guessed.
import type { Environment } from "../../base/environment.ts";
import { Failure, unlessMissing } from "../../base/errors.ts";
import { normalized } from "../../base/text.ts";
import { findRoot, openWorkspace } from "../../workspace/workspace.ts";
import { crewPath, obsidianConfig } from "./configs.ts";
import { isVaultName, Unresolved, unresolvedOnError } from "./pointer.ts";

const FALLBACK = "memory";

/** `env.cwd` is where the repo's crew config and the workspace are looked for. */
function configuredPath(name: string, env: Environment): string {
  const obsidian = obsidianConfig(env);
  const crew = name === FALLBACK || !obsidian ? crewPath(env) : undefined;
  const entry = obsidian?.vaults?.get(name);
  const unknown = (reason: string): Unresolved => new Unresolved("vault-unknown", reason);
  if (entry?.role === "ignore") {
    throw unknown(`The vault "${name}" has the role "ignore" on this machine.`);
  }
  if (entry) return entry.path;
  if (name === FALLBACK) {
    const legacy = obsidian?.vaults ? undefined : obsidian?.vaultPath;
    const root = crew || legacy ? undefined : findRoot(env);
    const path = crew || legacy ||
      (root && unresolvedOnError("no-vault-config", () => openWorkspace(root, env).vault));
    if (path) return path;
  }
  if (obsidian || crew) throw unknown(`No vault named "${name}" is configured on this machine.`);
  throw new Unresolved(
    "no-vault-config",
    `Nothing on this machine says where "${name}" is. Add it to "vaults" in ~/.claude/obsidian/config.json.`,
  );
}

/** The vault's real folder. */
export function vaultFolder(name: string, env: Environment): string {
  const path = configuredPath(name, env).replace(/^~(?=\/|$)/, () => env.home ?? "~");
  if (!path.startsWith("/") || path.includes("\0")) {
    const reason = `The path of the vault "${name}", ${JSON.stringify(path)}, is not absolute.`;
    throw new Unresolved("vault-unavailable", reason);
  }
  return unresolvedOnError("vault-unavailable", () => {
    Deno.readDirSync(path).next();
    return Deno.realPathSync(path);
  });
}

/** The vault that new notes go to. */
export function savingVault(env: Environment): string {
  const entries = [...obsidianConfig(env)?.vaults ?? []];
  const primaries = entries.filter(([, { role }]) => role === "primary");
  if (entries.some(([, { role }]) => role) && primaries.length !== 1) {
    throw new Failure(
      `The Obsidian config has ${primaries.length} vaults with the role "primary", and saving needs exactly one.`,
    );
  }
  const name = (primaries[0] ?? entries.find(([, entry]) => entry.default) ?? entries[0])?.[0] ??
    FALLBACK;
  if (isVaultName(name)) return name;
  const problem = `The vault's name, ${JSON.stringify(name)}, cannot stand in a pointer.`;
  throw new Failure(`${problem} Rename it in the Obsidian config.`);
}

/** Looks a name up with its accents composed and decomposed, since a Mac may have stored either. */
function entryIn(folder: string, name: string): { path: string; isSymlink: boolean } | undefined {
  for (const form of new Set([name, normalized(name), normalized(name, "NFD")])) {
    const path = `${folder}/${form}`;
    const info = unresolvedOnError("unreadable", () => unlessMissing(() => Deno.lstatSync(path)));
    if (info) return { path, isSymlink: info.isSymlink };
  }
}

/** The note's path, or `undefined` when a part of it is absent. No part may be a symlink. */
export function findNote(vault: string, note: string): string | undefined {
  let path = vault;
  for (const segment of note.split("/")) {
    const entry = entryIn(path, segment);
    if (!entry) return;
    path = entry.path;
    if (entry.isSymlink) {
      const reason = `"${path}" is a symlink, which a pointer does not follow.`;
      throw new Unresolved("outside-vault", reason);
    }
  }
  unresolvedOnError("unreadable", () => {
    if (!Deno.statSync(path).isFile) throw new Failure(`"${path}" is not a regular file.`);
    Deno.openSync(path).close();
  });
  return path;
}
