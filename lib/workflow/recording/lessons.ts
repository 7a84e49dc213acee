// When a step is approved, the lessons of its rejections become notes about the files concerned.
import { warnOnFailure } from "../../base/errors.ts";
import { below, lastName } from "../../base/paths.ts";
import { fold, namesFile } from "../../base/text.ts";
import { hunksOfEdit } from "../../git/diff.ts";
import { storeOptions } from "../../git/store.ts";
import { listPassages } from "../../knowledge/anchors/passages.ts";
import type { Pin } from "../../knowledge/anchors/pins.ts";
import { gitRepos } from "../../knowledge/anchors/repos.ts";
import { saveLesson } from "../../knowledge/memory/lesson.ts";
import type { ListedFile, Review } from "../../ledger/events.ts";
import { approvedFiles, type History, repoIn } from "../../ledger/history.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MOST_FILES = 12;

/** A step's rejections with lessons, and the changes of the approval that resolved them. */
interface Resolution {
  rejections: Review[];
  files: ListedFile[];
  /** A link to the step. */
  link: string;
}

/** The files that a text names by their paths, or else by their bare names. */
function filesNamedIn(text: string, files: ListedFile[]): ListedFile[] {
  const byPath = files.filter(({ path }) => namesFile(text, path));
  const taken = byPath.map(({ path }) => lastName(path));
  const byName = files.filter(({ path }) =>
    !taken.includes(lastName(path)) && namesFile(text, lastName(path))
  );
  return [...byPath, ...byName];
}

/** The file as the rejection found it, if it was changed by then. */
function findRejected({ trees = {} }: Review, { repo, path }: ListedFile): string | undefined {
  const own = Object.entries(trees).filter(([key]) => repoIn(key) === repo);
  return own.map(([, { dirty }]) => dirty?.[path]).find(Boolean);
}

/** The files that a lesson names, else those that its review names or that were fixed, else all. */
function chooseFiles(
  history: History,
  lesson: string,
  rejection: Review,
  files: ListedFile[],
): ListedFile[] {
  const latest = new Map(approvedFiles(history).map((file) => [`${file.repo}:${file.path}`, file]));
  const fixed = files.filter((file) => findRejected(rejection, file) !== file.after);
  return [
    filesNamedIn(lesson, files),
    filesNamedIn(lesson, [...latest.values()]),
    [...new Set([...filesNamedIn(rejection.text ?? "", files), ...fixed])],
  ].find(({ length }) => length) ?? files;
}

/**
 * Pins the regular files by their paths in their repos, and the lines that the fix changed, or else
 * the step. A path with a backtick cannot be cited.
 */
async function pinFiles(
  workspace: Workspace,
  cited: Map<ListedFile, Review>,
): Promise<Pin[]> {
  const repos = gitRepos(workspace);
  const pins: Pin[] = [];
  for (const [file, rejection] of cited) {
    const home = repos.find(({ name }) => name === file.repo);
    const path = home && below(home.path, `${home.workTree.root}/${file.path}`);
    const [mode, blob] = file.after.split(" ");
    if (!path || !mode.startsWith("100") || /[`\p{Cc}]/u.test(path)) continue;
    const rejected = findRejected(rejection, file);
    const before = rejected && rejected !== file.after ? rejected : file.before;
    const options = await storeOptions(workspace, home.workTree);
    const passages = listPassages(await hunksOfEdit({ ...file, before }, 1, options));
    pins.push({ repo: file.repo, path, blob, passages });
    if (pins.length === MOST_FILES) break;
  }
  return pins;
}

/** The receipt is on disk by now and keeps the lesson, so a failure is only a warning. */
export async function saveLessons(
  workspace: Workspace,
  history: History,
  { rejections, files, link }: Resolution,
): Promise<void> {
  const said = rejections.flatMap((rejection) =>
    (rejection.lessons ?? []).map((text) => ({ text, rejection }))
  );
  // A reviewer may say the same in each round.
  for (const rounds of Map.groupBy(said, ({ text }) => fold(text)).values()) {
    const [{ text }] = rounds;
    const lead = `Cannot save the lesson "${text}". Save it with "vaultgate memory:add".`;
    if (workspace.config.memory.storage === "local") {
      workspace.env.warn(`${lead} A hook cannot write to local storage.`);
      continue;
    }
    // Each file is pinned as the first round that concerned it found it.
    const cited = new Map<ListedFile, Review>();
    for (const { rejection } of rounds) {
      for (const file of chooseFiles(history, text, rejection, files)) {
        cited.getOrInsert(file, rejection);
      }
    }
    await warnOnFailure(workspace.env, lead, async () => {
      await saveLesson(workspace, { text, link, files: await pinFiles(workspace, cited) });
    });
  }
}
