// When a step is approved, the lessons of its rejections become notes about the files concerned.
import { warnOnFailure } from "../../base/errors.ts";
import { below, lastName } from "../../base/paths.ts";
import { fold } from "../../base/text.ts";
import { hunksOfEdit } from "../../git/diff.ts";
import { storeOptions } from "../../git/store.ts";
import { listPassages } from "../../knowledge/anchors/passages.ts";
import type { Pin } from "../../knowledge/anchors/pins.ts";
import { gitRepos } from "../../knowledge/anchors/repos.ts";
import { saveLesson } from "../../knowledge/memory/lesson.ts";
import type { ListedFile, Review } from "../../ledger/events.ts";
import { repoIn } from "../../ledger/history.ts";
import type { Workspace } from "../../workspace/workspace.ts";

const MOST_FILES = 12;

/** A rejection that had lessons, with the approval that resolved it. */
export interface ResolvedRejection {
  rejection: Review;
  /** The changes that this approval covers. `planFiles` has those of all approvals, in order. */
  files: ListedFile[];
  planFiles: ListedFile[];
  /** A link to the step. */
  link: string;
}

/**
 * Returns the files that a text names. A bare file name counts only if no file of that name is
 * named by its path.
 */
function filesNamedIn(text: string, files: ListedFile[]): ListedFile[] {
  const has = (name: string): boolean =>
    new RegExp(`(?<![\\w.-])${RegExp.escape(name)}(?![\\w/-]|\\.\\w)`).test(text);
  const byPath = files.filter(({ path }) => has(path));
  const taken = byPath.map(({ path }) => lastName(path));
  const byName = files.filter(({ path }) => !taken.includes(lastName(path)) && has(lastName(path)));
  return [...byPath, ...byName];
}

/**
 * Returns the files that the lesson names. Failing that, it returns those that the review names or
 * that were then fixed, and failing that, all the approved files.
 */
function filesForLesson(
  lesson: string,
  { rejection, files, planFiles }: ResolvedRejection,
): ListedFile[] {
  const latest = new Map(planFiles.map((file) => [`${file.repo}:${file.path}`, file]));
  const fixed = files.filter((file) => findRejected(rejection, file) !== file.after);
  return [
    filesNamedIn(lesson, files),
    filesNamedIn(lesson, [...latest.values()]),
    [...new Set([...filesNamedIn(rejection.text ?? "", files), ...fixed])],
  ].find(({ length }) => length) ?? files;
}

/** The file as the rejection found it, if it was changed by then. */
function findRejected({ trees = {} }: Review, { repo, path }: ListedFile): string | undefined {
  return Object.entries(trees).find(([key, { dirty }]) => repoIn(key) === repo && dirty?.[path])
    ?.[1].dirty?.[path];
}

/**
 * Pins the regular files by their paths in their repos, and the lines that the fix changed, or else
 * the step. A path with a backtick cannot be cited.
 */
async function pinsFor(
  workspace: Workspace,
  files: ListedFile[],
  rejection: Review,
): Promise<Pin[]> {
  const repos = gitRepos(workspace);
  const pins: Pin[] = [];
  for (const file of files) {
    const home = repos.find(({ name }) => name === file.repo);
    const path = home && below(home.path, `${home.workTree.root}/${file.path}`);
    const [mode, blob] = file.after.split(" ");
    if (!path || !mode.startsWith("100") || /[`\p{Cc}]/u.test(path)) continue;
    const rejected = findRejected(rejection, file);
    const before = rejected && rejected !== file.after ? rejected : file.before;
    const hunks = await hunksOfEdit(
      { ...file, before },
      1,
      await storeOptions(workspace, home.workTree),
    );
    if (pins.push({ repo: file.repo, path, blob, passages: listPassages(hunks) }) === MOST_FILES) {
      break;
    }
  }
  return pins;
}

/** The receipt is on disk by now and keeps the lesson, so a failure is only a warning. */
export async function saveLessons(
  workspace: Workspace,
  resolved: ResolvedRejection[],
): Promise<void> {
  const { env, config } = workspace;
  const all = resolved.flatMap((each) =>
    each.rejection.lessons?.map((text) => ({ text, each })) ?? []
  );
  // A reviewer may say the same in each round.
  for (const same of Map.groupBy(all, ({ text }) => fold(text)).values()) {
    const { text } = same[0];
    const rounds = same.map(({ each }) => each);
    const lead = `Cannot save the lesson "${text}". Save it with "vaultgate memory:add".`;
    if (config.memory.storage === "local") {
      env.warn(`${lead} A hook cannot write to local storage.`);
      continue;
    }
    await warnOnFailure(env, lead, async () => {
      const cited = new Set(rounds.flatMap((each) => filesForLesson(text, each)));
      return saveLesson(workspace, {
        text,
        link: rounds[0].link,
        files: await pinsFor(workspace, [...cited], rounds[0].rejection),
      });
    });
  }
}
