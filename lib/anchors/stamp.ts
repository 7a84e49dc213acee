// Anchors a note at the current commits: a new one by what it cites, an old one once it is re-verified.
import { memoryFolder } from "../memory/layout.ts";
import { despiteAsync, Failure } from "../vault/failure.ts";
import { withField } from "../vault/fields.ts";
import { withLock } from "../vault/lock.ts";
import { CODEMAP } from "../vault/note_files.ts";
import { absolute, below, isWithin, parentOf } from "../vault/paths.ts";
import { statOf } from "../vault/read.ts";
import { parseNote, replaceLines } from "../vault/sections.ts";
import { fold, splitLines } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { updateText } from "../vault/write.ts";
import {
  type AnchoredNote,
  anchorsFor,
  checkNotes,
  type NoteState,
  readAnchored,
} from "./check.ts";
import type { Citation } from "./citations.ts";
import { History } from "./history.ts";
import type { NoteFile } from "./notes.ts";
import { chooseRepo, type GitRepo, gitRepos, headOf, repoAround, repoNamed } from "./repos.ts";

function hasFile({ path: root }: GitRepo, { path }: Citation): boolean {
  const isPlain = path.length < 250 && !/^\/|\0/.test(path) && isWithin(root, absolute(root, path));
  return isPlain &&
    [path, path.normalize("NFD")].some((each) => statOf(absolute(root, each))?.isFile);
}

/** The repos whose files a note cites. A path with no repo is looked for in `home`. */
function citedRepos(
  { sections }: AnchoredNote,
  repos: GitRepo[],
  home: GitRepo | undefined,
): GitRepo[] {
  return [
    ...new Set(
      sections.flatMap(({ citations }) => citations).flatMap((citation) => {
        const repo = citation.repo ? repoNamed(repos, citation.repo) : home;
        return repo && hasFile(repo, citation) ? repo : [];
      }),
    ),
  ];
}

export function anchorsAt(workspace: Workspace, repos: GitRepo[]): Promise<string[]> {
  return Promise.all(repos.map(async (repo) => `${repo.name}@${await headOf(repo, workspace)}`));
}

/** The value of the `anchor` field. */
export function anchorField(anchors: string[]): string | string[] {
  return anchors.length === 1 ? anchors[0] : anchors;
}

/** The `anchor` field for a new note, if its text cites files. Without one, the note is still saved. */
export async function anchorFor(
  workspace: Workspace,
  text: string,
  project?: string,
): Promise<string | string[] | undefined> {
  const repos = gitRepos(workspace);
  const note = readAnchored(text, repos);
  const home = repoAround(repos, workspace.env.cwd) ??
    (project ? repoNamed(repos, project) : undefined);
  const cited = note.anchors.length ? [] : citedRepos(note, repos, home);
  return await despiteAsync(
    workspace.env,
    "The note is not anchored.",
    async () => anchorField(await anchorsAt(workspace, cited)),
  );
}

/** The text with each cited range that only moved renumbered, since it is about to mean newer lines. */
async function renumbered(
  workspace: Workspace,
  text: string,
  note: AnchoredNote,
  repos: GitRepo[],
): Promise<string> {
  const history = new History(workspace, true);
  const ranged = note.sections.flatMap(({ citations }) => citations).filter(({ lines }) => lines);
  const moves = new Map<string, string>();
  for (const anchor of ranged.length ? note.anchors : []) {
    const repo = repoNamed(repos, anchor.repo)!;
    const since = await history.since(repo, anchor.commit, ranged);
    // In a stale section the numbers are the writer's to correct, and may be corrected already.
    const fresh = note.sections.filter(({ citations }) =>
      citations.every((each) => !since?.affecting(each).length)
    );
    for (
      const citation of fresh.flatMap(({ citations }) => citations).filter((each) =>
        anchorsFor(each, [anchor]).length
      )
    ) {
      const shift = since?.shift(citation);
      if (shift) {
        moves.set(
          citation.text,
          citation.text.replace(
            /(?<=[:#]L?|[:#]L?\d+[-–]L?)\d+(?=$|[-–]L?\d+$)/g,
            (line) => String(+line + shift),
          ),
        );
      }
    }
  }
  for (const [from, to] of moves) {
    workspace.env.warn(`Renumbered \`${from}\` to \`${to}\`, where those lines are now.`);
  }
  return text.replace(
    /`([^`\n]+)`/g,
    (span, inner: string) => moves.has(inner) ? `\`${moves.get(inner)}\`` : span,
  );
}

async function stamped(
  workspace: Workspace,
  { path, file, text }: NoteFile,
  named: string | undefined,
): Promise<string> {
  const repos = gitRepos(workspace);
  const note = readAnchored(text, repos);
  const lines = splitLines(
    await renumbered(workspace, text, {
      ...note,
      anchors: note.anchors.filter(({ repo }) => repoNamed(repos, repo)),
    }, repos),
  );
  const anchored: GitRepo[] = [];
  for (const { repo: name, commit, line } of note.anchors) {
    const repo = repoNamed(repos, name);
    if (!repo) {
      throw new Failure(`Cannot stamp "${path}": the repo ${name} is not on this machine.`);
    }
    anchored.push(repo);
    lines[line.index] = lines[line.index].replace(
      `${name}@${commit}`,
      `${name.replaceAll("$", "$$$$")}@${await headOf(repo, workspace)}`,
    );
  }
  const result = replaceLines(text, new Map(lines.entries()));
  const place = /^repos\/([^/]+)\//.exec(path)?.[1];
  const home = named ? chooseRepo(workspace, named) : (place && repoNamed(repos, place)) ||
    (file.includes(`/${CODEMAP}/`)
      ? repoAround(repos, file)
      : repoAround(repos, workspace.env.cwd));
  const wanted = [
    ...named ? [home!] : [],
    ...citedRepos(note, repos, anchored.length ? undefined : home),
  ];
  const missing = [...new Set(wanted)].filter((repo) =>
    !anchored.some(({ name }) => fold(name) === fold(repo.name))
  );
  if (!anchored.length && !missing.length) {
    throw new Failure(
      `Cannot stamp "${path}": it cites no file of a repo here. Name one with --repo.`,
    );
  }
  if (!missing.length) return result;
  const inFields = parseNote(text).frontmatter.map(({ index }) => index);
  const kept = anchored.filter((_, at) => inFields.includes(note.anchors[at].line.index));
  return withField(
    result,
    "anchor",
    anchorField(await anchorsAt(workspace, [...kept, ...missing])),
  );
}

/** Re-anchors a note at the current commits, and gives its state after that. */
export async function stampNote(
  workspace: Workspace,
  note: NoteFile,
  repo?: string,
): Promise<NoteState> {
  const root = [workspace.vault, memoryFolder(workspace)].find((folder) =>
    below(folder, note.file)
  );
  if (!root && !note.file.includes(`/${CODEMAP}/`)) {
    throw new Failure(`Cannot stamp "${note.file}": it is neither in the vault nor a code map.`);
  }
  const text = await stamped(workspace, note, repo);
  await withLock(root ?? parentOf(note.file), () =>
    updateText(note.file, (old) => {
      if (old === note.text) return text;
      throw new Failure(`Cannot stamp "${note.path}": it changed meanwhile. Try again.`);
    }));
  const [state] = await checkNotes(workspace, [{ path: note.path, text }]);
  if (state.state === "stale") {
    workspace.env.warn(
      `"${note.path}" cites uncommitted changes. Commit them, then stamp it again.`,
    );
  }
  return state;
}
