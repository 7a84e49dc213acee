// Finds the steps of a plan written in free form. The first of these that the plan has decides:
//
// 1. Headings such as `Task 1` or `Phase 2`, or else numbered headings that are not chapters.
// 2. A section whose heading says that it holds the steps.
// 3. The list that the file consists of, or the checklists in its sections.
//
// Where a rule fits in two ways, both readings are given, and neither is chosen.
import { fold } from "../../base/text.ts";
import type { Line } from "../../markdown/lines.ts";
import { type Section, withoutComments } from "../../markdown/sections.ts";
import { type List, type ListItem, listsIn } from "./lists.ts";
import {
  carriesOn,
  isDeferred,
  isImperative,
  type Label,
  labelOf,
  namesWork,
  titleIn,
  type Topic,
  topicOf,
} from "./words.ts";

export interface OutlineStep extends ListItem {
  /** The headings above it, the nearest first. */
  under: string[];
}

export interface Reading {
  /** The heading that its steps are under. Empty for the top of the plan. */
  heading: string;
  steps: OutlineStep[];
}

/** A section with its subsections. */
interface Block extends Section {
  label?: Label;
  topic?: Topic;
  /** The blocks that it is in, the nearest first. */
  above: Block[];
  children: Block[];
}

/** The topics of the sections that may hold the steps, the likeliest first. */
const HOLDERS: Topic[] = ["work", "recap", "approach", "option"];
/** The forms of lists, the clearest first. */
const FORMS: List["form"][] = ["labelled", "numbered", "checklist", "table", "bullets"];

/** The plan as one block, which has the text below its title. */
function treeOf(sections: Section[], title: Section | undefined): Block {
  const root: Block = { ...sections[0], lines: [], above: [], children: [] };
  let open = [root];
  for (const section of sections) {
    const lines = withoutComments(section.lines);
    if (!section.level || section === title) {
      root.lines = root.lines.concat(lines);
      continue;
    }
    const above = open.filter(({ level }) => level < section.level);
    const label = labelOf(section.heading);
    const topic = topicOf(section.heading);
    const block = { ...section, lines, label, topic, above, children: [] };
    above[0].children.push(block);
    open = [block, ...above];
  }
  return root;
}

function withDescendants(block: Block): Block[] {
  return [block, ...block.children.flatMap(withDescendants)];
}

/** Whether what is below a heading or a lead-in may be work. */
function mayHoldWork({ topic }: { topic?: Topic }): boolean {
  return !topic || (HOLDERS.includes(topic) && topic !== "option");
}

function areMostlyOrders(steps: ListItem[]): boolean {
  return steps.filter(({ title }) => isImperative(title)).length * 2 > steps.length;
}

function hasChecklist({ lines }: Block): boolean {
  return lines.some(({ text, code }) => !code && /^[-*+] \[.\] /.test(text));
}

function asStep(block: Block): OutlineStep {
  const lines = withDescendants(block).flatMap(({ heading, level, index, lines }, at): Line[] => [
    { text: at ? `${"#".repeat(level)} ${heading}` : heading, index, code: false },
    ...lines,
  ]);
  const under = block.above.map(({ heading }) => heading);
  return { title: titleIn(block.heading, false), lines, under };
}

function asReadings({ heading }: Block, steps: OutlineStep[]): Reading[] {
  return steps.length ? [{ heading, steps }] : [];
}

/** Finds headings such as `Phase 2: Screen`. One that only groups tasks gives way to them. */
function findLabelled(block: Block): Block[] {
  const { label, topic, children } = block;
  if (topic === "excluded" || topic === "option") return [];
  const inner = children.flatMap(findLabelled);
  const tasks = inner.filter(({ label }) => label?.unit === "task");
  // A `Step 1` under "Current flow" or "Verification" is no work. A task or a `Step 3` there is.
  if (!mayHoldWork(block)) return carriesOn(inner[0]?.label?.id) ? inner : tasks;
  const isGroup = label?.unit === "group" ? inner.length : label?.unit !== "task" && tasks.length;
  return namesWork(label) && !isGroup ? [block] : inner;
}

/** A repeated heading adds to its step. A label that comes again under a heading such as "Rollback" is no step. */
function asDistinctSteps(blocks: Block[]): OutlineStep[] {
  const nameOf = ({ label }: Block): string => `${label?.unit} ${label?.id}`;
  const firsts = new Map(blocks.toReversed().map((block) => [nameOf(block), block]));
  const work = blocks.filter((block) =>
    block.above.every(mayHoldWork) || firsts.get(nameOf(block)) === block
  );
  const pathOf = (block: Block): string =>
    [block, ...block.above].filter(({ topic }) => !topic).map(({ heading }) => fold(heading)).join(
      "\n",
    );
  return [...Map.groupBy(work, pathOf).values()].map((same) => (
    { ...asStep(same[0]), lines: same.flatMap((block) => asStep(block).lines) }
  ));
}

/** Labelled headings give one reading, unless they form two series, such as phases and then tasks. */
function readLabelled(top: Block): Reading[] {
  const all = top.children.flatMap(findLabelled);
  const outermostUnit = (block: Block): string | undefined =>
    [block, ...block.above].findLast(({ label }) => namesWork(label))?.label?.unit;
  const series = [...Map.groupBy(all, outermostUnit).values()].filter(({ length }) => length > 1);
  if (series.length < 2) return asReadings(all[0]?.above[0] ?? top, asDistinctSteps(all));
  return series.flatMap((blocks) => asReadings(blocks[0].above[0], asDistinctSteps(blocks)));
}

function numberedChildren({ children }: Block): Block[] {
  return children.filter(({ label }) => label?.unit === "number" && !isDeferred(label.rest));
}

/** The numbered headings at the top of a plan, unless they are the chapters of a document. */
function readNumbered(root: Block): Reading[] {
  const numbered = numberedChildren(root);
  if (numbered.every(hasChecklist)) return asReadings(root, numbered.map(asStep));
  const pointsToSteps = ({ label }: Block): boolean =>
    /^(?:implementation|steps|tasks|roadmap|changes|plan)\b/i.test(label?.rest ?? "");
  if (numbered.some(pointsToSteps)) return [];
  const isChapter = ({ topic, label }: Block): boolean =>
    topic !== undefined && topic !== "work" && !/\S+ \S+ \S/.test(label?.rest ?? "");
  const steps = numbered.filter((block) => !isChapter(block)).map(asStep);
  const describes = numbered.some((block) => !mayHoldWork(block) && block.topic !== "verification");
  return asReadings(root, !describes || areMostlyOrders(steps) ? steps : []);
}

/** The items of a block's own lists, in the clearest form that any has. */
function listedSteps(block: Block, accepts: (list: List) => boolean): OutlineStep[] {
  const all = listsIn(block.lines).filter((list) => mayHoldWork(list) && accepts(list));
  const announced = all.filter(({ topic }) => topic === "work");
  const lists = announced.length ? announced : all;
  const form = FORMS.find((form) => lists.some((list) => list.form === form));
  const under = [block, ...block.above].map(({ heading }) => heading);
  return lists.filter((list) => list.form === form).flatMap(({ items }) => items)
    .filter(({ title }) => title).map((item) => ({ ...item, under }));
}

/** A block's numbered subheadings, or else its numbered list or checklist. */
function orderedSteps(block: Block): OutlineStep[] {
  const numbered = numberedChildren(block);
  if (numbered.length) return numbered.map(asStep);
  return listedSteps(block, ({ form }) => form !== "table" && form !== "bullets");
}

/** The steps of a section that holds them: what it numbers, else its subheadings, else any list. */
function stepsUnder(block: Block): OutlineStep[] {
  const own = orderedSteps(block);
  if (own.length) return own;
  const parts = block.children.filter(mayHoldWork);
  const named = parts.filter(({ heading }) => /^\W*(?:\w+ )?(?:steps|tasks)\W*$/i.test(heading));
  const nested = named.length ? named.map(stepsUnder) : parts.map(orderedSteps);
  if (nested.length && nested.every(({ length }) => length)) return nested.flat();
  // With no numbers to go by, a section on tests is as much work as the others.
  const headed = block.children.filter((each) =>
    mayHoldWork(each) || /^tests?$/i.test(each.heading)
  );
  const steps = parts.length > 1 ? headed.map(asStep) : listedSteps(block, () => true);
  return block.topic === "work" || areMostlyOrders(steps) ? steps : [];
}

/** Finds the outermost sections on a topic. */
function findSections(block: Block, topic: Topic): Block[] {
  const hasOptions = block.children.filter((child) => child.topic === "option").length > 1;
  if (block.topic === topic && !hasOptions) return [block];
  const isSearched = mayHoldWork(block) || block.topic === "preface";
  return isSearched ? block.children.flatMap((child) => findSections(child, topic)) : [];
}

function readSection(block: Block): Reading[] {
  const labelled = readLabelled(block);
  return labelled.length ? labelled : asReadings(block, stepsUnder(block));
}

/** Each section on the topic is a reading, but "Backend changes" and "Frontend changes" are one. */
function readSections(root: Block, topic: Topic): Reading[] {
  const readings = findSections(root, topic).flatMap(readSection);
  const isPart = ({ heading }: Reading): boolean =>
    /^(?!(?:implementation|detailed|proposed|key|high.level) )\S.{0,60} (?:changes|tasks|steps|implementation)$/i
      .test(heading);
  if (readings.length < 2 || !readings.every(isPart)) return readings;
  return [{ ...readings[0], steps: readings.flatMap(({ steps }) => steps) }];
}

/** Reads a file that is itself a list, or that has a checklist in each of its sections. */
function readLists(root: Block): Reading[] {
  const isAnnounced = ({ form, topic }: List): boolean => form === "labelled" || topic === "work";
  const own = listedSteps(root, (list) =>
    isAnnounced(list) || list.form === "checklist" ||
    (!root.children.length && (list.form === "numbered" || areMostlyOrders(list.items))));
  const groups = root.children.filter(mayHoldWork);
  const isToDoList = groups.length > 1 && groups.every(hasChecklist);
  const grouped = groups.flatMap((group) =>
    listedSteps(group, (list) => isAnnounced(list) || (isToDoList && list.form === "checklist"))
  );
  return asReadings(root, own.length ? own : grouped);
}

function readPlan(root: Block): Reading[] {
  const labelled = readLabelled(root);
  const headed = labelled.length ? labelled : readNumbered(root);
  if (headed.length) {
    // A list beside such headings sums them up, unless it claims to be the steps and is not as long.
    const rivals = root.children
      .filter(({ heading }) => /^(?:implementation )?(?:steps|tasks)$/i.test(heading))
      .filter((block) => !findLabelled(block).length)
      .flatMap(readSection).filter(({ steps }) => steps.length !== headed[0].steps.length);
    return [...headed, ...rivals];
  }
  for (const topic of HOLDERS) {
    const readings = readSections(root, topic);
    if (readings.length) return readings;
  }
  const listed = readLists(root);
  return listed.length ? listed : findSections(root, "preface").flatMap(readLabelled);
}

/** Each way in which the sections read as steps. `heading` names the one section to look in. */
export function readingsOf(
  sections: Section[],
  title: Section | undefined,
  heading?: string,
): Reading[] {
  const root = treeOf(sections, title);
  if (heading === undefined) return readPlan(root);
  const wanted = fold(heading.replace(/^#+/, "").trim());
  const block = withDescendants(root).find((each) => fold(each.heading) === wanted);
  return block ? readSection({ ...block, topic: "work" }) : [];
}
