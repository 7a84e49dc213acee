// Reads the `After` column of the master plan's table, as people write it.
import { clip, fold } from "../../base/text.ts";
import { stepNumber } from "./files.ts";
import { type ListedStep, matchSteps, withLinksAsNames } from "./step_list.ts";

const NONE = /^(?:[-–—]*|none|nothing|n\/a)$/;

/** The keys that each step in one item of a cell could mean. An item is one step or a range. */
function candidates(item: string, keys: string[]): string[][] {
  const [, from, to] = /^(?:steps?[-_ ]?)?#?(\d{1,4}) ?(?:[-–]|to|\.\.) ?(\d{1,4})$/.exec(item) ??
    [];
  if (!from || keys.includes(item)) return [matchSteps(keys, item)];
  if (+from > +to) return [[]];
  const between = keys.filter((key) => stepNumber(key) >= +from && stepNumber(key) <= +to);
  return [matchSteps(keys, from), ...between.map((key) => [key]), matchSteps(keys, to)];
}

/** The keys in a cell, or the first item of it that is not exactly one step. */
function readCell(cell: string, keys: string[]): string[] | string {
  const text = fold(withLinksAsNames(cell)).replace(/[*`]|\\(?=-)|(?<!\w)_|_(?!\w)/g, "").trim();
  if (NONE.test(text)) return [];
  const read = (item: string, separators: RegExp[]): string[] | undefined => {
    const found = candidates(item.trim(), keys);
    if (found.every(({ length }) => length === 1)) return found.flat();
    if (!separators.length) return;
    const parts = item.split(separators[0]).filter((part) => !/^(?:steps?|and)?$/.test(part.trim()))
      .map((part) => read(part, separators.slice(1)));
    return parts.length && parts.every((part) => part !== undefined) ? parts.flat() : undefined;
  };
  const all: string[] = [];
  for (const item of text.split(/[,;]|<br ?\/?>/).filter((each) => each.trim())) {
    // A title may hold any of these itself, so it is tried whole first.
    const found = /^\s*(?:and|[&+])\s*$/.test(item) ? [] : read(item, [/\band\b|[&+]/, /\s+/]);
    if (!found) return item.trim();
    all.push(...found);
  }
  return keys.filter((key) => all.includes(key));
}

/** A way from a step back to itself, given the steps that each one waits for. */
export function findCycle(after: Map<string, string[]>): string[] | undefined {
  const cleared = new Set<string>();
  const visit = (key: string, path: string[]): string[] | undefined => {
    if (path.includes(key)) return [...path.slice(path.indexOf(key)), key];
    if (cleared.has(key)) return;
    for (const other of after.get(key) ?? []) {
      const cycle = visit(other, [...path, key]);
      if (cycle) return cycle;
    }
    cleared.add(key);
  };
  return after.keys().map((key) => visit(key, [])).find(Boolean);
}

/** The keys that each step waits for, by its own key. A step with no such cell waits for the one before it. */
export function readAfter(
  listed: ListedStep[],
): { after: Map<string, string[]>; problems: string[] } {
  const keys = listed.map(({ name }) => fold(name));
  const problems: string[] = [];
  const after = new Map(listed.map(({ name, after: cell }, at): [string, string[]] => {
    const read = cell === undefined ? keys.slice(Math.max(0, at - 1), at) : readCell(cell, keys);
    if (typeof read !== "string") return [keys[at], read];
    const choices = matchSteps(keys, read);
    const advice = choices.length > 1
      ? `Name one of: ${choices.join(", ")}.`
      : 'Under "After", write step numbers like "1, 2", or "-" for none.';
    problems.push(
      `${name} is to come after "${clip(read, 60)}", which is not one step of the plan. ${advice}`,
    );
    return [keys[at], []];
  }));
  const cycle = listed.some((step) => step.after !== undefined) && findCycle(after);
  if (cycle) {
    const chain = cycle.length === 2 ? "itself" : cycle.slice(1).join(", which comes after ");
    problems.push(`${cycle[0]} comes after ${chain}, so it could never start. Correct "After".`);
  }
  return { after, problems };
}
