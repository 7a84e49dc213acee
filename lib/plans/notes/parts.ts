// The sections of a plan note, by what they mean to the gates.
import { fold } from "../../base/text.ts";
import { withoutMarks } from "../../markdown/layout.ts";
import type { Line } from "../../markdown/lines.ts";
import { type Note, type Section, textOf } from "../../markdown/sections.ts";
import { stateBlock } from "./state_block.ts";

type PartKind = keyof typeof HEADINGS | "other";

/** A section together with its subsections. */
export interface Part {
  kind: PartKind;
  heading: string;
  /** The heading and how often it came before, which tells this part from every other. */
  key: string;
  /** Its lines, with the headings of its subsections. */
  lines: Line[];
}

/** Matches a heading that is one of the names, perhaps with a number or a remark after it. */
function headingPattern(names: string): RegExp {
  return new RegExp(`^(?:${names})(?:$| ?[(:,—–]| -| (?:round |v|#)?\\d)`);
}

const HEADINGS = {
  final: headingPattern("final review"),
  review: headingPattern("(?:plan |step |code )?reviews?(?: verdict| result)?|verdict"),
  log: headingPattern("execution (?:log|report)"),
  plan: headingPattern("(?:corrected |revised |updated |new )?plan"),
  steps: headingPattern("(?:plan |implementation )?steps"),
  revision: headingPattern("revision|revised steps"),
  blocker: headingPattern("blocker|late report"),
  override: headingPattern("override"),
  outcome: headingPattern("outcome \\(vaultgate\\)"),
};

function kindOf(heading: string): PartKind {
  const name = fold(heading).replace(/[*_`]/g, "").replace(/^[^a-z]+/, "").replace(/\s+/g, " ");
  const [kind = "other"] = Object.entries(HEADINGS).find(([, pattern]) => pattern.test(name)) ?? [];
  return kind as PartKind;
}

/** Whether only hooks may write the part. */
export function isReport({ kind }: Pick<Part, "kind">): boolean {
  return ["log", "review", "final", "override", "outcome"].includes(kind);
}

/** Whether the part tells what happened, and so is no part of the plan. */
export function isRecord(part: Pick<Part, "kind">): boolean {
  return isReport(part) || part.kind === "blocker";
}

/** Whether the part says what is to be done. A new one is always a real change. */
export function isDefining({ kind }: Pick<Part, "kind">): boolean {
  return kind === "plan" || kind === "steps" || kind === "revision";
}

export function partsOf(note: Note): Part[] {
  const parts: Part[] = [];
  const seen = new Map<string, number>();
  const shown = new Set(stateBlock(note));
  const title = note.sections.find((section) => section.level > 0);
  let level = 0;
  const opens = (section: Section, kind: PartKind): boolean =>
    section.level <= Math.max(level, 2) || isRecord({ kind }) ||
    (isDefining({ kind }) && parts[parts.length - 1].kind === "other");
  for (const section of note.sections) {
    const { heading, index } = section;
    const isTitle = section === title && section.level === 1 && !/^(plan|steps)$/i.test(heading);
    const kind = isTitle ? "other" : kindOf(heading);
    if (opens(section, kind)) {
      const name = fold(heading).replace(/\s+/g, " ");
      seen.set(name, (seen.get(name) ?? 0) + 1);
      parts.push({ kind, heading, key: `${name}#${seen.get(name)}`, lines: [] });
      level = section.level;
    } else parts[parts.length - 1].lines.push({ text: `### ${heading}`, index, code: false });
    for (const line of section.lines) {
      if (!shown.has(line)) parts[parts.length - 1].lines.push(line);
    }
  }
  return parts;
}

export function hasText(part: Part): boolean {
  return part.lines.some((line) => line.text.trim());
}

export function plainTextOf(parts: Part[]): string {
  return withoutMarks(parts.map(({ lines }) => textOf(lines)).join("\n\n")).trim();
}

/** The executor's last message of that kind, as it was filed in the note. */
export function lastReportIn(parts: Part[], kind: "log" | "blocker"): string {
  const filed = plainTextOf(parts.filter((part) => part.kind === kind).slice(-1));
  return filed.match(/^>.*/gm)?.map((line) => line.replace(/^> ?/, "")).join("\n") ?? filed;
}
