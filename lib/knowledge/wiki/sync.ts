// What each project's wiki sync has covered. It is kept as what was seen and not as a time, so
// that nothing is skipped for arriving late or with an old date.
import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/errors.ts";
import { readObject, tidyJson } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { entryNames, listFolder, MIB, statOf } from "../../base/read.ts";
import { count, inOrder, timestamp } from "../../base/text.ts";
import { remove, writeFile } from "../../base/write.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { KNOWLEDGE } from "../records/layout.ts";
import { furnishVault } from "../records/vault_files.ts";
import { logEntry } from "./editor.ts";

const SYNC_LIMIT = 32 * MIB;
/** Enough for every branch in use. Forgetting one only shows its commits again. */
const KEPT_HEADS = 200;
const PENDING_MS = 14 * 24 * 60 * 60 * 1000;

export interface Covered {
  /** Commits whose whole history is covered. */
  heads: string[];
  /** A key for each plan, decision and stale note. */
  seen: string[];
}

type Sync = Covered & { at?: string };

const syncFolder = (project: string): string => `${KNOWLEDGE}/sync/${project}`;

function readSync(path: string): Sync {
  const { at, heads = [], seen = [] } = readObject(path, SYNC_LIMIT) ?? {};
  if (!Array.isArray(heads) || !Array.isArray(seen)) {
    throw new Failure(
      `Cannot read "${path}": "heads" and "seen" must be lists. Delete it to sync afresh.`,
    );
  }
  return {
    at: typeof at === "string" ? at : undefined,
    heads: heads.map(String).filter((head) => /^[0-9a-f]{40,64}$/.test(head)),
    seen: seen.map(String),
  };
}

/** All that a project's marks cover. Each mark has a file of its own, so that git can merge them. */
export function lastSync(vault: string, project: string): Sync {
  const folder = syncFolder(project);
  const names = entryNames(vaultPath(vault, folder)).filter((name) => /^\w+\.json$/.test(name));
  // The first release kept all marks in one file.
  const marks = [`${folder}.json`, ...names.map((name) => `${folder}/${name}`)]
    .map((path) => readSync(vaultPath(vault, path)))
    .sort((a, b) => inOrder(a.at ?? "", b.at ?? ""));
  return {
    at: marks.at(-1)!.at,
    heads: marks.flatMap(({ heads }) => heads).slice(-KEPT_HEADS),
    seen: marks.flatMap(({ seen }) => seen),
  };
}

const pendingFolder = ({ state }: Workspace): string => `${state}/wiki-sync`;

/** Saves what a report showed, by project, and gives the token that `markSync` takes. */
export async function savePendingSync(
  workspace: Workspace,
  shown: Record<string, Covered>,
): Promise<string> {
  const text = JSON.stringify({ vault: workspace.vault, shown });
  const folder = pendingFolder(workspace);
  const token = await digest(text);
  Deno.mkdirSync(folder, { recursive: true });
  await withLock(folder, () => {
    for (const { name } of listFolder(folder)) {
      const age = Number(workspace.env.now()) - Number(statOf(`${folder}/${name}`)?.mtime);
      if (age > PENDING_MS) remove(`${folder}/${name}`);
    }
    writeFile(`${folder}/${token}.json`, text);
  });
  return token;
}

/** Marks a report as folded into the wiki, and gives its projects. Marking it twice does no harm. */
export async function markSync(workspace: Workspace, token: string): Promise<string[]> {
  const pending = /^[0-9a-f]{16}$/.test(token)
    ? readObject(`${pendingFolder(workspace)}/${token}.json`, SYNC_LIMIT)
    : undefined;
  if (pending?.vault !== workspace.vault) {
    throw new Failure(
      `Cannot mark "${token}": no report has that token. Run "vaultgate wiki:update", and give the one that it prints.`,
    );
  }
  const vault = writableVault(workspace);
  const shown = Object.entries(pending.shown as Record<string, Covered>);
  await withLock(vault, async () => {
    furnishVault(workspace);
    for (const [project, covered] of shown) {
      const last = lastSync(vault, project);
      const [heads, seen] = (["heads", "seen"] as const)
        .map((key) => [...new Set(covered[key]).difference(new Set(last[key]))]);
      if (!heads.length && !seen.length) continue;
      const text = tidyJson({ at: timestamp(workspace.env.now()), heads, seen });
      writeFile(vaultPath(vault, `${syncFolder(project)}/${await digest(text)}.json`), text);
      logEntry(workspace, `sync | ${project}`, [
        ...covered.heads.map((head) => `commits up to ${head.slice(0, 12)}`),
        `${count(covered.seen.length, "note")} folded in`,
      ]);
    }
  });
  return shown.map(([project]) => project);
}
