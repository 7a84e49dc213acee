// The lists and tables in a section of a free-form plan, any of which may be its steps.
import type { Line } from "../../markdown/lines.ts";
import { parseTables, type Table } from "../../markdown/table.ts";
import { carriesOn, labelOf, namesWork, titleIn, type Topic, topicOf } from "./words.ts";

export interface ListItem {
  title: string;
  /** Its first line, without a bullet, and all that belongs to it. */
  lines: Line[];
}

export interface List {
  /** `labelled` items say what they are, as in `**Step 1: Writer**` or under a column `Task`. */
  form: "labelled" | "numbered" | "checklist" | "table" | "bullets";
  /** What the line that leads in to it, such as `Steps:`, is about. */
  topic?: Topic;
  items: ListItem[];
}

const BULLET = /^ {0,3}(?:[-*+•]|(\d{1,3})[.)])[ \t]+(\[[^[\]]{1,12}\]\*? +)?/;
const LEAD_LENGTH = 60;

interface Opening {
  form: List["form"];
  text: string;
  indent: number;
  /** Whether its number is above 1, so that it carries a list on. */
  continues: boolean;
  unit?: string;
  /** Whether it has a number like 1.2. */
  isPart: boolean;
}

function openingOf({ text: whole, code }: Line): Opening | undefined {
  const bullet = BULLET.exec(whole);
  if (code || (!bullet && /^[\s|>]/.test(whole)) || /^[\s*-]*$/.test(whole)) return;
  const text = whole.slice(bullet?.[0].length);
  const label = labelOf(text);
  const number = bullet?.[1] ?? label?.id;
  const shared = {
    text,
    indent: whole.search(/\S/),
    isPart: number?.includes(".") ?? false,
    continues: carriesOn(number),
  };
  // Prose may open with "Step 2 needs this", where no mark follows the number.
  const isMarked = bullet || /^\W|^\S+ ?\S* ?[:：.—–-]/.test(text.slice(0, 40));
  if (namesWork(label) && isMarked && !bullet?.[1]) {
    return { ...shared, form: "labelled", unit: label.unit };
  }
  if (bullet?.[1] || label?.unit === "number") return { ...shared, form: "numbered" };
  if (bullet) return { ...shared, form: bullet[2] ? "checklist" : "bullets" };
}

/** Whether an item belongs to the last one of the list that `first` opened. */
function isBelow(item: Opening, first: Opening): boolean {
  if (item.indent > first.indent + 1 || (item.isPart && !first.isPart)) return true;
  if (first.form === "labelled") return item.unit !== first.unit;
  return first.form === "numbered" && (item.form === "bullets" || item.form === "checklist");
}

function fromTable({ header, rows }: Table): List {
  const names = header.cells.map(({ text }) => text.replace(/[*`]/g, ""));
  const isWork = (name: string): boolean =>
    namesWork(labelOf(`${name} 1`)) && !/change|fix/i.test(name);
  const hasWords = (at: number): boolean =>
    rows.some(({ cells }) => {
      const text = cells[at]?.text ?? "";
      return /\p{L}{2}/u.test(labelOf(text)?.rest ?? text);
    });
  const worded = [...names.keys()].slice(0, 20).filter(hasWords);
  const column = worded.find((at) => isWork(names[at])) ??
    worded.find((at) => /^(?:title|name|what|description|action|work|change)/i.test(names[at])) ??
    worded[0];
  const items = column === undefined ? [] : rows.map(({ cells, line }) => ({
    title: titleIn(cells[column]?.text ?? "", true),
    lines: [
      cells[column]?.text ?? "",
      ...cells.flatMap(({ text }, at) =>
        text && worded.includes(at) && at !== column ? `${names[at].slice(0, 40)}: ${text}` : []
      ),
    ].map((text) => ({ ...line, text })),
  }));
  return { form: names.slice(0, 3).some(isWork) ? "labelled" : "table", items };
}

export function listsIn(lines: Line[]): List[] {
  const lists: List[] = [];
  let open: Opening & { items: ListItem[] } | undefined;
  /** The lines since the last item, from the first that is not indented. */
  let between: Line[] = [];
  const extend = (): void =>
    between.splice(0).forEach((line) => open!.items.at(-1)!.lines.push(line));
  for (const line of lines) {
    const opening = openingOf(line);
    const isDetail = open && opening && isBelow(opening, open);
    if (!opening || isDetail) {
      const isAttached = !between.length && (isDetail || line.code || !/^\S/.test(line.text));
      if (open && (isAttached || open.form === "labelled")) open.items.at(-1)!.lines.push(line);
      else between.push(line);
      continue;
    }
    // A task or a bullet among tasks is one of them, with or without a box.
    const isNext = between.length ? opening.continues && open?.form === opening.form : open &&
      (open.form === opening.form || opening.form !== "numbered" && open.form !== "bullets");
    if (isNext) extend();
    else {
      const lead = between.findLast(({ text }) => /[^\s=-]/.test(text))?.text.trim() ?? "";
      const isLead = lead.length <= LEAD_LENGTH && !/[.!?]$|:\W* \w/.test(lead);
      open = { ...opening, items: [] };
      lists.push({ form: open.form, topic: isLead ? topicOf(lead) : undefined, items: open.items });
      between = [];
    }
    open!.items.push({
      title: titleIn(opening.text, true),
      lines: [{ ...line, text: opening.text }],
    });
  }
  return [...lists, ...parseTables(lines).map(fromTable)].filter(({ items }) => items.length);
}
