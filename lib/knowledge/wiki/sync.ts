// What each project's wiki sync has covered. It is kept as what was seen and not as a time, so
// that nothing is skipped for arriving late or with an old date.
import { digest } from "../../base/digest.ts";
import { Failure } from "../../base/errors.ts";
import { readObject } from "../../base/json.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { listFolder, MIB, statOf } from "../../base/read.ts";
import { count, timestamp } from "../../base/text.ts";
import { remove, writeFile } from "../../base/write.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { tidyJson } from "../records/tidy_json.ts";
import { logEntry } from "./editor.ts";
import { KNOWLEDGE } from "./layout.ts";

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

const syncFile = (vault: string, project: string): string =>
  vaultPath(vault, `${KNOWLEDGE}/sync/${project}.json`);

export function lastSync(vault: string, project: string): Covered & { at?: string } {
  const path = syncFile(vault, project);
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

const pendingFolder = ({ state }: Workspace): string => `${state}/wiki-sync`;

/** Saves what a report showed, by project, and gives the token that `markSync` takes. */
export async function savePendingSync(
  workspace: Workspace,
  shown: Record<string, Covered>,
): Promise<string> {
  const text = JSON.stringify({ vault: workspace.vault, shown });
  const [folder, token] = [pendingFolder(workspace), await digest(text)];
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
  await withLock(vault, () => {
    for (const [project, covered] of shown) {
      const last = lastSync(vault, project);
      const heads = [...new Set([...last.heads, ...covered.heads])];
      const seen = [...new Set([...last.seen, ...covered.seen])];
      if (heads.length === last.heads.length && seen.length === last.seen.length) continue;
      const at = timestamp(workspace.env.now());
      const text = tidyJson({ at, heads: heads.slice(-KEPT_HEADS), seen });
      writeFile(syncFile(vault, project), text);
      logEntry(workspace, "sync", project, [
        ...covered.heads.map((head) => `commits up to ${head.slice(0, 12)}`),
        `${count(covered.seen.length, "note")} folded in`,
      ]);
    }
  });
  return shown.map(([project]) => project);
}
