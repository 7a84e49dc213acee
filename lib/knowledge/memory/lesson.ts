// Saves a reviewer's lesson as a mistake, or adds it to the note that has it already.
import { warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { clip, inline, timestamp } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { withField } from "../../markdown/field_lines.ts";
import { fieldValues } from "../../markdown/frontmatter.ts";
import { appendSection, parseNote } from "../../markdown/sections.ts";
import { personOf } from "../../workspace/person.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { type Anchor, anchorsOf, formatAnchor } from "../anchors/citations.ts";
import { anchorField, currentAnchors } from "../anchors/current.ts";
import { Locator } from "../anchors/locator.ts";
import { formatPin, keyOf, type Pin, PINS_FIELD, pinsOf } from "../anchors/pins.ts";
import { cleanLine } from "../records/clean.ts";
import { markIndexDue } from "../search/cited_files.ts";
import { findRepeat } from "./repeats.ts";
import { saveDraft } from "./storage.ts";

const TITLE_LENGTH = 120;
/** The likeness from which two lessons are one. */
const SAME = 0.7;
/** A hook is waiting. */
const WAIT_SECONDS = 4;

export interface Lesson {
  text: string;
  /** A link to the note whose review gave it. */
  link: string;
  /** The files that it is about, as they were approved. */
  files: Pin[];
}

/** The note with the lesson as an update, and anchored to the lesson's files as well as its own. */
function withRepeat(old: string, { files }: Lesson, anchors: Anchor[], locator: Locator): string {
  const note = parseNote(old);
  const anchored = anchorsOf(note).map(({ repo }) => locator.nameOf(repo));
  const added = anchors.filter(({ repo }) => !anchored.includes(repo)).map(formatAnchor);
  const text = added.length
    ? withField(old, "anchor", [...fieldValues(note, "anchor"), ...added])
    : old;
  const pins = new Map([...pinsOf(old, locator), ...files].map((pin) => [keyOf(pin), pin]));
  return files.length ? withField(text, PINS_FIELD, [...pins.values()].map(formatPin)) : text;
}

export async function saveLesson(workspace: Workspace, lesson: Lesson): Promise<void> {
  const { env } = workspace;
  const { link, files } = lesson;
  const vault = writableVault(workspace);
  const locator = new Locator(workspace);
  const text = inline(cleanLine(env, lesson.text) ?? "");
  const title = clip(text, TITLE_LENGTH);
  const homes = [...new Set(files.map(({ repo }) => repo))].map((repo) => ({ repo }));
  const anchors =
    await warnOnFailure(env, "The lesson is not anchored.", () => currentAnchors(locator, homes)) ??
      [];
  const source = [
    `A reviewer gave this lesson on ${link}.`,
    ...files.length ? [files.map((pin) => `- \`${keyOf(pin)}\``).join("\n")] : [],
  ];
  const author = await personOf(workspace);
  await withLock(vault, async () => {
    const filters = { least: SAME, type: "mistake", under: "agent-notes/" };
    const repeat = await findRepeat(workspace, vault, { title, body: text }, filters);
    if (repeat) {
      const update = [text, ...source].join("\n\n");
      updateText(vaultPath(vault, repeat.path), (old = "") => {
        const anchored = withRepeat(old, lesson, anchors, locator);
        return appendSection(anchored, `Update ${timestamp(env.now())}`, update);
      });
      return;
    }
    // It belongs to the project of the repo that it is about, wherever the session is.
    const cwd = workspace.repos.find(({ name }) => name === files[0]?.repo)?.path ?? env.cwd;
    await saveDraft({ ...workspace, env: { ...env, cwd } }, {
      title,
      body: [...title === text ? [] : [text], ...source].join("\n\n"),
      type: "mistake",
      agent: "reviewer",
      author,
      fields: { anchor: anchorField(anchors), [PINS_FIELD]: files.map(formatPin) },
    });
  }, WAIT_SECONDS);
  markIndexDue(workspace, vault);
}
