// The second copy of a note that a sync tool leaves when two devices changed it.

/** Obsidian Sync, Dropbox, Nextcloud and Seafile; Syncthing and ownCloud; Synology Drive. */
const MARKED =
  / ?\([^()]*conflict[^()]*\d[^()]*\)$|[._](?:sync-)?conflict-\d{8}-\d{6}[\w-]*$|_[^_]+_[^_]+_Conflict$/i;
/**
 * iCloud's and Google Drive's number, or OneDrive's device name. A person may name a note so too,
 * but these count only after a slug, which has no space and no capital.
 */
const SUFFIXED = /^([^\sA-Z]+?)(?: \d{1,2}| ?\(\d{1,2}\)|-[A-Z][\w’' -]*)$/;

/** The names of one folder's notes, without conflict copies. A copy whose original is gone stays. */
export function withoutConflictCopies(names: string[]): string[] {
  let all: Set<string> | undefined;
  return names.filter((name) => {
    if (!/[ (A-Z]|conflict/.test(name)) return true;
    const stem = name.slice(0, -".md".length);
    const originals = [stem.replace(MARKED, ""), stem.replace(SUFFIXED, "$1")];
    return !originals.some((each) => each !== stem && (all ??= new Set(names)).has(`${each}.md`));
  });
}
