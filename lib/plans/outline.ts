// The title and the numbered steps of a plan written in free form, as plan mode writes them.
import { clip, oneLine, splitLines } from "../base/text.ts";
import type { Line } from "../markdown/lines.ts";
import { parseNote, type Section, textOf } from "../markdown/sections.ts";

export interface Outline {
  title?: string;
  /** The text without its frontmatter and title. */
  body: string;
  steps: { title: string; text: string }[];
}

const NUMBERED =
  /^[*_]{0,2}(?:(?:step|phase|part|task|stage) ?\d+\b|\d+[.):](?!\d))[.:)]?[*_]{0,2}[\s.:—–-]{0,6}/i;
const WORK = /\b(steps?|implementation|changes|tasks|approach|phases|plan|to ?do)\b/i;
const NOT_WORK =
  /\b(verif\w*|test\w*|risks?|questions?|context|background|alternatives?|goals?|scope|panel|notes?)\b/i;

function titled(text: string): string {
  const plain = oneLine(text.slice(0, 400).replace(NUMBERED, "").replace(/^\[.\] /, ""));
  const lead = /^\*\*(.+?)\*\*/.exec(plain)?.[1] ?? plain.split(/[.:;] | [—–-] /)[0];
  return clip(lead.replace(/[*`]|[.:]$/g, ""), 60);
}

const isAside = (heading: string): boolean =>
  NOT_WORK.test(heading) &&
  !/\b(steps?|implementation|changes)\b/i.test(heading.replace(/^(verif|test)\w* \w+/i, ""));

/** Headings such as `Step 1: ...` or `2. ...`, each with all that is below it. */
function headedSteps(sections: Section[]): Outline["steps"] {
  let parent = "";
  const numbered = sections.filter(({ level, heading }) => {
    if (level <= 2) parent = level === 2 && !NUMBERED.test(heading) ? heading : "";
    return level > 1 && NUMBERED.test(heading) && !isAside(parent) &&
      !/^\W*\d+\W+(context|background|goals?|risks?|verification)$/i.test(heading);
  });
  const named = numbered.filter(({ heading }) => !/^\W*\d/.test(heading));
  const chosen = new Set(named.length ? named : numbered);
  const [first] = chosen;
  const steps: Outline["steps"] = [];
  let open = false;
  for (const section of sections) {
    if (first && section.level <= first.level) {
      open = section.level === first.level && chosen.has(section);
      if (open) steps.push({ title: titled(section.heading) || section.heading, text: "" });
    }
    if (open) {
      steps.at(-1)!.text += `${section.heading.replace(NUMBERED, "")}\n${textOf(section.lines)}\n`;
    }
  }
  return steps;
}

function listedSteps(lines: Line[]): Outline["steps"] {
  const steps: Outline["steps"] = [];
  for (const { text, code } of lines) {
    if (!code && NUMBERED.test(text)) {
      steps.push({ title: titled(text), text: text.replace(NUMBERED, "") });
    } else if (steps.length && /^\s/.test(text)) steps.at(-1)!.text += `\n${text}`;
  }
  return steps;
}

export function outlineOf(text: string): Outline {
  const { sections } = parseNote(text);
  const [top, first] = sections;
  const title = first?.level === 1 && !textOf(top.lines) ? first : undefined;
  const body = splitLines(text).slice((title ?? top).index + 1).join("\n").trim();
  let parent = "";
  const lists = sections.flatMap((each) => {
    const heading = each === title ? "" : each.heading;
    if (each.level <= 2) parent = heading;
    return isAside(heading) || isAside(parent)
      ? []
      : { isWork: WORK.test(`${parent} ${heading}`), steps: listedSteps(each.lines) };
  }).filter(({ steps }) => steps.length);
  const work = lists.some(({ isWork }) => isWork) ? lists.filter(({ isWork }) => isWork) : lists;
  const headed = headedSteps(sections);
  return {
    title: oneLine((title ?? first)?.heading ?? "").replace(/^plan: */i, "") || undefined,
    body,
    steps: headed.length ? headed : work.flatMap(({ steps }) => steps),
  };
}
