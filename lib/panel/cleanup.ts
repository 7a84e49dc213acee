// Deletes the reviews and receipts of plans that nobody has touched for two weeks.
import { unlessMissing } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { entryNames, folderNames, statOf } from "../base/read.ts";
import { remove, writeFile } from "../base/write.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { panelsFolder } from "./receipts.ts";
import { reviewsFolder } from "./review_files.ts";

const DAY_MS = 86_400_000;
const KEPT_DAYS = 14;

/** The latest change at or below a path. Symlinks are not followed. */
function lastTouched(path: string): number {
  const info = unlessMissing(() => Deno.lstatSync(path));
  const times = (info?.isDirectory ? entryNames(path) : []).map((name) =>
    lastTouched(`${path}/${name}`)
  );
  return times.reduce((a, b) => Math.max(a, b), Number(info?.mtime ?? 0));
}

/** Runs at most once a day, and spares the plan in hand. */
export function cleanReviews(workspace: Workspace, spared: string): Promise<void> {
  const reviews = reviewsFolder(workspace);
  const panels = panelsFolder(workspace);
  const now = workspace.env.now().getTime();
  return withLock(panels, () => {
    if (Math.abs(now - Number(statOf(`${panels}/cleaned`)?.mtime ?? 0)) < DAY_MS) return;
    writeFile(`${panels}/cleaned`, "");
    for (const slug of new Set([...folderNames(reviews), ...folderNames(panels)])) {
      const folders = [`${reviews}/${slug}`, `${panels}/${slug}`];
      if (slug !== spared && now - Math.max(...folders.map(lastTouched)) > KEPT_DAYS * DAY_MS) {
        folders.forEach(remove);
      }
    }
  }, 1);
}
