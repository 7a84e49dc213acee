// The copies that sync tools make of a file when two machines have changed it.

/** Dropbox, Nextcloud, Obsidian Sync, Seafile and pCloud; Syncthing; ownCloud; Resilio; `git mergetool`. */
const MARKED = [
  /[([][^()[\]]*\b(?:conflicted copy|sfconflict|case conflict)\b|[([]conflict(?:ed)?(?: \d+)?[)\]]/i,
  /\.sync-conflict-\d{8}|[_-]conflict-\d{8}-\d{6}/i,
  /\.conflict\d*\.\w+$/i,
  /[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+\.\w+$/,
];
/**
 * iCloud, Google Drive and OneDrive add only a number or a machine's name. That tells a copy only
 * after one of vaultgate's own dated names, which have no space and no capital.
 */
const NUMBERED =
  /^\d{4}-\d\d-\d\d_[^\sA-Z]+(?: \d+| ?\(\d+\)|-(?:DESKTOP|LAPTOP|[\w’']*-?MacBook)[\w -]*)\.md$/;

/** Whether a file's name, without its folder, is that of such a copy. */
export function isConflictCopy(name: string): boolean {
  return NUMBERED.test(name) || MARKED.some((pattern) => pattern.test(name));
}
