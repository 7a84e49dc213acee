// A plan written in free form, as plan mode, other tools and people write them.
import { oneLine, plainSpaces, splitLines } from "../../base/text.ts";
import type { Line } from "../../markdown/lines.ts";
import { parseNote, textOf, withoutComments } from "../../markdown/sections.ts";
import { type OutlineStep, type Reading, readingsOf } from "./steps.ts";
import { labelOf, namesWork } from "./words.ts";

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
}

/** What comes with a plan that was drawn up in plan mode. */
export interface Handover {
  /** The warnings of the round that passed it, each as a list item. */
  warnings: string[];
  /** The session that put it to the user. Accepting a plan can clear the context, and so start another. */
  session?: string;
}

/** `under` is the heading of the section that has the steps, where the caller knows it. */
export function outlineOf(text: string, under?: string): Outline {
  const { sections } = parseNote(plainSpaces(text));
  const [top, first] = sections;
  const isOnlyOne = sections.filter(({ level }) => level === 1).length === 1;
  const title = first?.level === 1 && (isOnlyOne || !namesWork(labelOf(first.heading)))
    ? first
    : undefined;
  const opening = title && !textOf(top.lines) ? title : top;
  const readings = readingsOf(sections, title, under);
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
    body: splitLines(text).slice(opening.index + 1).join("\n").trim(),
    readings,
    steps,
    rest: lines.filter(({ index }) => !inSteps.has(index)),
  };
}
