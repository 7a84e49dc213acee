// When a step is approved, the lessons of its rejections become notes about the files concerned.
import { warnOnFailure } from "../../base/errors.ts";
import { below, lastName } from "../../base/paths.ts";
import { fold } from "../../base/text.ts";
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
  const isAsRejected = ({ repo, path, after }: ListedFile): boolean =>
    Object.entries(rejection.trees ?? {})
      .some(([checkout, { dirty }]) => repoIn(checkout) === repo && dirty?.[path] === after);
  const fixed = files.filter((file) => !isAsRejected(file));
  return [
    filesNamedIn(lesson, files),
    filesNamedIn(lesson, [...latest.values()]),
    [...new Set([...filesNamedIn(rejection.text ?? "", files), ...fixed])],
  ].find(({ length }) => length) ?? files;
}

/** Pins the regular files by their paths in their repos. A path with a backtick cannot be cited. */
function pinsFor(workspace: Workspace, files: ListedFile[]): Pin[] {
  const repos = gitRepos(workspace);
  return files.flatMap(({ repo, path: whole, after }) => {
    const home = repos.find(({ name }) => name === repo);
    const path = home && below(home.path, `${home.workTree.root}/${whole}`);
    const [mode, blob] = after.split(" ");
    return path && mode.startsWith("100") && !/[`\p{Cc}]/u.test(path) ? { repo, path, blob } : [];
  }).slice(0, MOST_FILES);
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
    await warnOnFailure(env, lead, () => {
      const cited = new Set(rounds.flatMap((each) => filesForLesson(text, each)));
      return saveLesson(workspace, {
        text,
        link: rounds[0].link,
        files: pinsFor(workspace, [...cited]),
      });
    });
  }
}
