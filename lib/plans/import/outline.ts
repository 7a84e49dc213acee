// A plan written in free form, as plan mode, other tools and people write them.
import { oneLine, plainSpaces, splitLines, withoutColours } from "../../base/text.ts";
import type { Line } from "../../markdown/lines.ts";
import { parseNote, type Section, textOf, withoutComments } from "../../markdown/sections.ts";
import { listsIn } from "./lists.ts";
import { type OutlineStep, type Reading, readingsOf } from "./steps.ts";
import { readTaskTags } from "./tags.ts";
import { labelOf, namesWork, topicOf } from "./words.ts";

export interface Outline {
  title?: string;
  /** The text without its frontmatter and title. */
  body: string;
  /** Each way in which it reads as steps. */
  readings: Reading[];
  /** The steps, if there is just one reading. */
  steps: OutlineStep[];
  /** The lines that are in no step, with their headings. */
  rest: Line[];
  /** The steps that the plan marks as done. */
  done: OutlineStep[];
  /** The sections that hold no step, and the items beside the steps that are none. */
  leftOut: string[];
}

/** What comes with a plan that was drawn up in plan mode. */
export interface Handover {
  /** The warnings of the round that passed it, each as a list item. */
  warnings: string[];
  /** The session that put it to the user. Accepting a plan can clear the context, and so start another. */
  session?: string;
}

const BOX = /^\s*(?:[-*+]|\d+[.)]) +\[([ xX~-])\]/;
const MARKED_DONE =
  /^[^\p{L}]*(?:\[(?:x|done|completed?)\]|✅|(?:done|completed)\W*$)|(?:[([](?:done|completed?)[)\]]|✅)\W*$/iu;
const STATUS_DONE = /^\W*status\W+(?:done|completed?)\W*$/i;

/** Whether the step has no open box, and is marked as done, or is mostly boxes. A heading above it may have the mark. */
function isDone({ lines, under }: OutlineStep, source: string[]): boolean {
  const [first = "", ...rest] = lines.filter(({ code, text }) => !code && text.trim())
    .map(({ index }) => source[index].slice(0, 400));
  const boxes = [first, ...rest].flatMap((text) => BOX.exec(text)?.[1].toLowerCase() ?? []);
  if (boxes.some((box) => box !== "x")) return false;
  // In "✅ Tasks", the mark is an ornament.
  const above = under.map((text) => topicOf(text) === "work" ? text.replace(/^✅/, "") : text);
  return [first, ...above].some((text) => MARKED_DONE.test(text.slice(0, 400))) ||
    rest.some((text) => STATUS_DONE.test(text)) || boxes.length * 2 > Math.max(rest.length, 1);
}

function listLeftOut(
  sections: Section[],
  title: Section | undefined,
  inSteps: Set<number>,
): string[] {
  const hasStep = ({ index, lines }: Section): boolean =>
    inSteps.has(index) || lines.some((line) => inSteps.has(line.index));
  const left: string[] = [];
  for (let at = 0; at < sections.length; at++) {
    const section = sections[at];
    let end = at + 1;
    while (section.level && sections[end]?.level > section.level) end++;
    if (section.level && section !== title && !sections.slice(at, end).some(hasStep)) {
      left.push(section.heading);
      at = end - 1;
    } else {
      const others = withoutComments(section.lines).filter(({ index }) => !inSteps.has(index));
      for (const { title } of listsIn(others).flatMap(({ items }) => items)) left.push(title);
    }
  }
  return left;
}

/** `under` is the heading of the section that has the steps, where the caller knows it. */
export function outlineOf(saved: string, under?: string): Outline {
  const text = withoutColours(saved);
  const { sections } = parseNote(plainSpaces(text));
  const [top, first] = sections;
  const isOnlyOne = sections.filter(({ level }) => level === 1).length === 1;
  const title = first?.level === 1 && (isOnlyOne || !namesWork(labelOf(first.heading)))
    ? first
    : undefined;
  const opening = title && !textOf(top.lines) ? title : top;
  const tagged = under === undefined ? readTaskTags(sections.flatMap(({ lines }) => lines)) : [];
  const readings = tagged.length
    ? [{ heading: "", steps: tagged }]
    : readingsOf(sections, title, under);
  const source = splitLines(text);
  const steps = readings.length === 1 ? readings[0].steps : [];
  const inSteps = new Set(steps.flatMap(({ lines }) => lines.map(({ index }) => index)));
  const lines = sections.flatMap((section): Line[] => [
    {
      text: section === title ? "" : `${"#".repeat(section.level)} ${section.heading}`,
      index: section.index,
      code: false,
    },
    ...withoutComments(section.lines),
  ]);
  return {
    title: oneLine(first?.heading ?? "").replace(/^plan: */i, "") || undefined,
    body: source.slice(opening.index + 1).join("\n").trim(),
    readings,
    steps,
    rest: lines.filter(({ index }) => !inSteps.has(index)),
    done: steps.filter((step) => isDone(step, source)),
    leftOut: listLeftOut(sections, title, inSteps),
  };
}
