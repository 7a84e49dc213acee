// Finds the steps in a master plan, as people write them: a table or a list, of links or names.
import { slugify } from "../../base/slug.ts";
import { clip, decodePercents, fold } from "../../base/text.ts";
import { type Line, unwrappedItems } from "../../markdown/lines.ts";
import { withoutComments } from "../../markdown/sections.ts";
import { parseTables, type Row, type Table } from "../../markdown/table.ts";
import { STEP_PREFIX, stepNumber, stepSlug } from "./files.ts";
import { isRecord, type Part } from "./parts.ts";
import { type NamedRepos, readRepos } from "./repo_names.ts";

export interface ListedStep {
  /** The name of the step's note, without `.md`. */
  name: string;
  repos: NamedRepos;
  /** Its cell in the `After` column, if its table has one. */
  after?: string;
  status?: { line: Line; start: number; end: number };
}

interface StepList {
  steps: ListedStep[];
  /** Rows that would otherwise be passed over without a word. */
  problems: string[];
}

type Repos = Record<string, string>;

// Ranges stand in for \p{L}, which takes a hook two milliseconds to compile.
const REFERENCE =
  /\[\[([^[\]]+)\]\]|\[[^[\]]*\]\(<?([^()<>]+)>?\)|(?<![\w-])(step[-_]\d[\w.\u00c0-\u1fff\u3040-\ufeff-]*)/gi;
const LIST_ITEM = /^(\s*)(?:[-*+]|\d+[.)])\s+(?:\[.\]\s+)?(.*)$/;
const STATUS =
  /^(?:status:? ?)?(?:pending|todo|running|in[- ](?:progress|review)|changes[- ]requested|needs[- ]human|approved|skipped|done|completed?|blocked)$/i;

/** The first step that a text links to or names, and the text around it. */
function referenceIn(text: string): { name: string; before: string; after: string } | undefined {
  for (const match of text.matchAll(REFERENCE)) {
    const target = match[1]?.split(/\\?\||#/)[0] ?? match[3] ??
      decodePercents(match[2].split("#")[0]);
    const name = target.trim().split("/").at(-1)!.replace(/\.$/, "").replace(/\.md$/i, "");
    if (!STEP_PREFIX.test(name)) continue;
    const after = text.slice(match.index + match[0].length);
    return { name, before: text.slice(0, match.index), after };
  }
}

/**
 * The ids that a person may mean by `wanted`. The first of these that fits any step decides: a
 * note's name, file name or path; a number, as in `2` or `step-02`; a slug or a title.
 */
export function matchSteps(ids: string[], wanted: string): string[] {
  const text = fold(wanted.trim());
  const file = text.slice(text.lastIndexOf("/") + 1);
  // A title may hold a slash too.
  const name = (STEP_PREFIX.test(file) ? file : text).replace(/\.md$/, "");
  const number = Number(/^(?:steps?[-_ ]?)?#?(\d+)$/.exec(name)?.[1]);
  const named = ids.filter((id) => fold(id) === name);
  if (named.length) return named;
  const numbered = ids.filter((id) => stepNumber(id) === number);
  if (numbered.length) return numbered;
  return ids.filter((id) => slugify(stepSlug(id)) === slugify(text));
}

/** The text with each link to a step replaced by that step's name. */
export function withLinksAsNames(text: string): string {
  return text.replace(REFERENCE, (found) => {
    const name = found.startsWith("[") && referenceIn(found)?.name;
    return name ? `,${name},` : found;
  });
}

/** Every step of this plan that the parts link to or name, listed or not. */
export function linkedSteps(parts: Part[]): { name: string; link: boolean }[] {
  // What `plan:new --from` quotes is another document, and its links are not this plan's.
  const lines = parts.flatMap(({ lines }) =>
    withoutComments(lines).filter(({ code, text }) => !code && !text.startsWith(">"))
  );
  const references = new Set(lines.flatMap(({ text }) => text.match(REFERENCE) ?? []));
  return [...references].filter((text) => !/[^.]\//.test(text))
    .flatMap((text) => {
      const name = referenceIn(text)?.name;
      return name ? [{ name, link: text.startsWith("[") }] : [];
    });
}

function columnNamed(table: Table, pattern: RegExp): number {
  return table.header.cells.findIndex(({ text }) => pattern.test(text.replace(/[*_`]/g, "")));
}

function stepColumn(table: Table): number {
  const counts = new Map<number, number>();
  for (const row of table.rows) {
    row.cells.forEach(({ text }, column) => {
      const header = table.header.cells[column]?.text ?? "";
      if (/depend|after|block|requir|prereq|needs/i.test(header) || !referenceIn(text)) return;
      counts.set(column, (counts.get(column) ?? 0) + 1);
    });
  }
  return [...counts].sort((a, b) => b[1] - a[1] || a[0] - b[0])[0]?.[0] ?? -1;
}

/** The Status column of a table of steps, or -1. */
export function statusColumn(table: Table): number {
  const column = columnNamed(table, /^(?:status|state|progress|done\??)$/i);
  return column >= 0 && stepColumn(table) >= 0 ? column : -1;
}

/** A list item without the status at its end. The line's spaces are already single. */
export function withoutStatus(line: string): string {
  const end = /(?: [—–|-] |[:,] | \()([\w :*`-]{1,30})\)?$/.exec(line);
  const isStatus = end && STATUS.test(end[1].replace(/[*`]/g, "").trim());
  return isStatus && LIST_ITEM.test(line) && referenceIn(line) ? line.slice(0, end.index) : line;
}

function describeUnnamed(line: Line): string {
  return `Line ${line.index + 1} of the master plan, "${clip(line.text.trim(), 60)}", names no ` +
    "step note. Name one like [[step-01-schema]].";
}

function isOnlyRepos({ known, unknown }: NamedRepos): boolean {
  return known.length > 0 && unknown.length === 0;
}

function fromTable(table: Table, repos: Repos): StepList {
  const list: StepList = { steps: [], problems: [] };
  const column = stepColumn(table);
  if (column < 0) return list;
  const status = statusColumn(table);
  const waits = columnNamed(table, /^after$/i);
  const reposIn = (row: Row, at: number): NamedRepos => readRepos(row.cells[at]?.text ?? "", repos);
  let repo = columnNamed(table, /\brepo(?:s|sitory|sitories)?\b/i);
  if (repo < 0) {
    repo = table.header.cells.findIndex((_, at) =>
      at !== column && at !== waits && table.rows.every((row) => isOnlyRepos(reposIn(row, at)))
    );
  }
  for (const row of table.rows) {
    const name = referenceIn(row.cells[column]?.text ?? "")?.name;
    const cell = row.cells[status];
    const position = cell && { ...cell, line: row.line };
    const after = waits >= 0 && { after: row.cells[waits]?.text ?? "" };
    if (name) list.steps.push({ name, repos: reposIn(row, repo), status: position, ...after });
    else if (row.cells.some(({ text }) => text)) list.problems.push(describeUnnamed(row.line));
  }
  return list;
}

function reposOfItem(text: string, repos: Repos): NamedRepos {
  const pieces = text.replace(/[*`]/g, "").split(/[—–|;()]| - /);
  const [labelled] = pieces.flatMap((piece) => /\brepo(?:s|sitory)?:(.*)/i.exec(piece)?.[1] || []);
  if (labelled) return readRepos(labelled, repos);
  return pieces.flatMap((piece) => piece.split(":"))
    .map((piece) => readRepos(piece.replace(/^\s*in /, ""), repos)).find(isOnlyRepos) ??
    { known: [], unknown: [] };
}

/** The lists among `lines`, without the details below a step or the phase headings above some. */
function listsIn(lines: Line[]): Line[][] {
  const lists: Line[][] = [[]];
  let last: { indent: number; named: boolean } | undefined;
  for (const line of lines) {
    const item = line.code ? null : LIST_ITEM.exec(line.text);
    if (!item && /^\S/.test(line.text)) {
      lists.push([]);
      last = undefined;
    }
    if (!item?.[2].trim()) continue;
    const indent = item[1].length;
    const named = referenceIn(item[2]) !== undefined;
    const nested = last !== undefined && indent > last.indent;
    if (nested && (last?.named || !named)) continue;
    if (nested) lists[lists.length - 1].pop();
    lists[lists.length - 1].push(line);
    last = { indent, named };
  }
  return lists;
}

/** `strict` takes a list only if it reads as steps, and not as remarks about steps. */
function fromList(lines: Line[], repos: Repos, strict: boolean): StepList {
  const list: StepList = { steps: [], problems: [] };
  for (const block of listsIn(lines)) {
    const items = block.map((line) => {
      const item = LIST_ITEM.exec(withoutStatus(line.text.replace(/\s+/g, " ").trim()));
      const found = referenceIn(item?.[2] ?? "");
      const rest = found ? `${found.before}|${found.after}` : "";
      return { line, name: found?.name, rest, repos: reposOfItem(rest, repos) };
    });
    const remarks = strict &&
      items.some((item) => !item.name || (/\p{L}/u.test(item.rest) && !item.repos.known.length));
    if (remarks || !items.some((item) => item.name)) continue;
    for (const { line, name, repos } of items) {
      if (name) list.steps.push({ name, repos });
      else list.problems.push(describeUnnamed(line));
    }
  }
  return list;
}

/** Joins lists. One that adds no step only talks about the steps, so it is left out. */
function joinLists(lists: StepList[]): StepList {
  const all: StepList = { steps: [], problems: [] };
  const seen = new Set<string>();
  for (const { steps, problems } of lists) {
    // A bare `step-01` speaks of the listed step with that number.
    const isKnown = (name: string): boolean =>
      seen.has(name) || (/\d$/.test(name) && [...seen].some((each) => each.startsWith(`${name}-`)));
    const fresh = steps.filter((step) => !isKnown(fold(step.name)));
    if (!fresh.length) continue;
    all.problems = all.problems.concat(problems);
    for (const step of fresh) {
      if (seen.has(fold(step.name))) all.problems.push(`The master plan lists ${step.name} twice.`);
      else all.steps.push(step);
      seen.add(fold(step.name));
    }
  }
  return all;
}

/** The plan's steps as first written, then as each revision with a table of its own has them. */
export function stepLists(parts: Part[], repos: Repos): StepList[] {
  const tablesOf = (part: Part): Table[] => parseTables(withoutComments(part.lines));
  const tables = (from: Part[]): StepList[] =>
    from.flatMap(tablesOf).map((table) => fromTable(table, repos));
  const lists = (from: Part[], strict: boolean): StepList[] =>
    from.map((part) => fromList(unwrappedItems(withoutComments(part.lines)), repos, strict));
  const found = (candidates: StepList[]): StepList[] | undefined =>
    candidates.some((list) => list.steps.length) ? candidates : undefined;

  const revised = parts.findIndex((part) => part.kind === "revision");
  const unrevised = revised < 0 ? parts : parts.slice(0, revised);
  const original = unrevised.filter((part) => !isRecord(part));
  const headed = original.filter((part) => part.kind === "steps");
  const others = original.filter((part) => part.kind !== "steps");
  const first = found(tables(headed)) ?? found(lists(headed, false)) ?? found(tables(others)) ??
    lists(others, false);
  const result = [joinLists([...first, ...tables(others)])];
  const asTable = found(tables(original)) !== undefined;
  for (const part of parts.slice(unrevised.length)) {
    if (part.kind !== "revision" && part.kind !== "steps") continue;
    const list = found(tables([part])) ?? found(lists([part], asTable));
    if (list) result.push(joinLists(list));
  }
  return result;
}
