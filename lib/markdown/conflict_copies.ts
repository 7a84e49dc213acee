// The second copy of a note that a sync tool leaves when two devices changed it.

/** What the tools add to a name, before `.md`. */
const MARKED = new RegExp(
  [
    // Obsidian Sync, Dropbox, Nextcloud, Seafile and pCloud.
    / ?[([][^()[\]]*(?:conflicted copy|sfconflict|case conflict|conflict[^()[\]]{0,80}\d{4})[^()[\]]*[)\]]$| ?[([]conflict(?:ed)?(?: \d+)?[)\]]$/,
    // Syncthing and ownCloud; Resilio; Synology Drive; `git mergetool`.
    /[._-](?:sync-)?conflict-\d{8}-\d{6}[\w-]*$|\.conflict\d*$|_[^_]+_[^_]+_Conflict$|[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+$/,
  ].map(({ source }) => source).join("|"),
  "i",
);
/**
 * iCloud's and Google Drive's number, or OneDrive's device name. A person may name a note so too,
 * but these count only after a slug, which has no space and no capital.
 */
const SUFFIXED = /^([^\sA-Z]+?)(?: \d{1,2}| ?\(\d{1,2}\)|-[A-Z][\w’' -]*)$/;

/** Whether a file's name alone shows such a copy. A bare suffix does so only after one of vaultgate's dated names. */
export function isConflictCopy(name: string): boolean {
  const stem = name.slice(0, -".md".length);
  return MARKED.test(stem) || (/^\d{4}-\d\d-\d\d_/.test(stem) && SUFFIXED.test(stem));
}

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
