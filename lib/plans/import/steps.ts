// Finds the steps of a plan written in free form. Where it can be read in two ways, it gives both.
import { fold } from "../../base/text.ts";
import type { Line } from "../../markdown/lines.ts";
import { type Section, withoutComments } from "../../markdown/sections.ts";
import { type List, type ListItem, listsIn } from "./lists.ts";
import {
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
    const topic = namesWork(label) ? undefined : topicOf(section.heading);
    const block = { ...section, lines, label, topic, above, children: [] };
    above[0].children.push(block);
    open = [block, ...above];
  }
  return root;
}

const withDescendants = (
  block: Block,
): Block[] => [block, ...block.children.flatMap(withDescendants)];
const isWork = (topic?: Topic): boolean => topic === "work" || topic === "approach";
const isOpen = (topic?: Topic): boolean => !topic || isWork(topic);
const headingsOf = (blocks: Block[]): string[] =>
  blocks.map(({ heading }) => heading).filter(Boolean);

function areMostlyImperative(steps: ListItem[]): boolean {
  return steps.filter(({ title }) => isImperative(title)).length * 2 > steps.length;
}

function hasTasks({ lines }: Block): boolean {
  return lines.some(({ text, code }) => !code && /^[-*+] \[.\] /.test(text));
}

function asStep(block: Block): OutlineStep {
  const lines = withDescendants(block).flatMap(({ heading, level, index, lines }, at): Line[] => [
    { text: at ? `${"#".repeat(level)} ${heading}` : heading, index, code: false },
    ...lines,
  ]);
  return { title: titleIn(block.heading, false), lines, under: headingsOf(block.above) };
}

/** Headings such as `Phase 2: Screen`. One that only groups tasks gives way to them. */
function labelledIn(block: Block): Block[] {
  const { label, topic, children } = block;
  if (topic === "excluded" || topic === "option" || (label && isDeferred(label.rest))) return [];
  const inner = children.flatMap(labelledIn);
  if (!namesWork(label)) return inner;
  const isGroup = label.unit === "group";
  if (inner.some((each) => isGroup || (each.label!.unit === "task" && label.unit !== "task"))) {
    return inner;
  }
  return isGroup && ["preface", "aside"].includes(topicOf(label.rest) ?? "") ? [] : [block];
}

/** The readings that labelled headings give: one for each word that they use. */
function labelledReadings(top: Block): Reading[] {
  const all = top.children.flatMap(labelledIn);
  const below = (block: Block): Block[] => block.above.slice(0, block.above.indexOf(top));
  const plain = new Set(all.filter((block) => below(block).every(({ topic }) => isOpen(topic))));
  const units = new Set([...plain].map(({ label }) => label!.unit));
  const nameOf = ({ label }: Block): string => `${label!.unit} ${label!.id}`;
  const names = new Set([...plain].map(nameOf));
  // Under "Notes" or "Testing", a heading counts if it carries the numbering on.
  const counted = all.filter((block) =>
    plain.has(block) ||
    (plain.size
      ? units.has(block.label!.unit) && !names.has(nameOf(block))
      : block.label!.unit === "task" ||
        below(block).every(({ topic }) => isOpen(topic) || topic === "preface"))
  );
  // A phase with no tasks, beside one that has some, is a step of the same reading.
  const grouping = new Set(
    counted.flatMap((block) => below(block).map(({ label }) => label?.unit)),
  );
  const unitOf = (block: Block): string =>
    grouping.has(block.label!.unit) || below(block).some(({ label }) => namesWork(label))
      ? "grouped"
      : block.label!.unit;
  const series = [...Map.groupBy(counted, unitOf).values()];
  const isOne = series.filter(({ length }) => length > 1).length < 2;
  return (isOne ? [counted] : series).filter(({ length }) => length).map((blocks) => ({
    heading: blocks[0].above[0].heading,
    // An overview and the details may each have a heading for the same step.
    steps: [...Map.groupBy(blocks, ({ heading }) => fold(heading)).values()].flatMap((same) => {
      const steps = same.map(asStep);
      const isRepeat = !same.some((block) =>
        below(block).some(({ label, topic }) => !topic || label)
      );
      return isRepeat ? [{ ...steps[0], lines: steps.flatMap(({ lines }) => lines) }] : steps;
    }).sort((a, b) => a.lines[0].index - b.lines[0].index),
  }));
}

/** The subsections that are numbered, unless they are the chapters of a document. */
function numberedSteps({ children }: Block, isExpected: boolean): OutlineStep[] {
  const numbered = children.filter(({ label, topic }) =>
    (label?.unit === "number" || (label && isExpected && topic !== "option")) &&
    !isDeferred(label.rest)
  );
  if (numbered.every(hasTasks)) return numbered.map(asStep);
  const isChapter = ({ topic, label }: Block): boolean =>
    topic !== undefined && label!.rest.split(" ").length <= 2;
  if (isExpected) return numbered.map(asStep);
  if (
    numbered.some((block) =>
      block.topic === "work" &&
      /^(?:implementation|steps|tasks|roadmap|changes|plan)\b/i.test(block.label!.rest)
    )
  ) return [];
  const steps = numbered.filter((block) => !isChapter(block) || block.topic === "work").map(asStep);
  const describes = numbered.some(({ topic }) => !isOpen(topic) && topic !== "verification");
  const isTop = numbered[0]?.above.length === 1;
  return areMostlyImperative(steps) || (isTop && !describes) ? steps : [];
}

const FORMS: List["form"][] = ["labelled", "numbered", "checklist", "table", "bullets"];

/** The items of a block's own lists, in the clearest form that any has. */
function listedSteps(block: Block, accepts: (list: List) => boolean): OutlineStep[] {
  const all = listsIn(block.lines).filter((list) => isOpen(list.topic) && accepts(list));
  const lists = all.some(({ topic }) => topic === "work")
    ? all.filter(({ topic }) => topic === "work")
    : all;
  const form = FORMS.find((form) => lists.some((list) => list.form === form));
  const under = headingsOf([block, ...block.above]);
  return lists.filter((list) => list.form === form).flatMap(({ items }) => items)
    .filter(({ title }) => title).map((item) => ({ ...item, under }));
}

/** The steps of a section whose heading says that it holds them. */
function stepsUnder(block: Block): OutlineStep[] {
  const numbered = numberedSteps(block, true);
  if (numbered.length) return numbered;
  const isOrdered = ({ form }: List): boolean => FORMS.indexOf(form) <= FORMS.indexOf("checklist");
  const own = listedSteps(block, isOrdered);
  if (own.length) return own;
  const parts = block.children.filter(({ topic }) => isOpen(topic));
  const named = parts.filter(({ topic }) => topic === "work");
  const isPointer = named.some(({ heading }) => /^\W*(?:\w+ )?(?:steps|tasks)\W*$/i.test(heading));
  const nested = (isPointer ? named : parts).map((part) => {
    const steps = isPointer ? stepsUnder(part) : numberedSteps(part, true);
    return steps.length ? steps : listedSteps(part, isOrdered);
  });
  if (nested.length && nested.every(({ length }) => length)) return nested.flat();
  // With no numbers to go by, a section on tests is as much work as the others.
  const headed = block.children.filter(({ topic, heading }) =>
    isOpen(topic) || /^tests?$/i.test(heading)
  ).map(asStep);
  const steps = parts.length > 1 ? headed : listedSteps(block, () => true);
  return block.topic === "work" || areMostlyImperative(steps) ? steps : [];
}

/** The outermost sections that say that they hold steps, or one way of several. */
function findStepSections(block: Block): Block[] {
  if (block.topic === "work" || block.topic === "option") {
    const options = block.children.filter(({ topic }) => topic === "option");
    return options.length > 1 ? [block, ...options] : [block];
  }
  const inner = isOpen(block.topic) || block.topic === "preface"
    ? block.children.flatMap(findStepSections)
    : [];
  return block.topic === "approach" ? [block, ...inner] : inner;
}

/** "Backend changes" and "Frontend changes" are two parts of one reading. */
function joinParts(readings: Reading[]): Reading[] {
  const kinds = Map.groupBy(
    readings,
    ({ heading }, at) =>
      /^(?!(?:implementation|next|detailed|proposed|key|high.level) )\S.{0,60} (changes|tasks|steps|implementation)$/
        .exec(fold(heading))?.[1] ?? at,
  );
  return [...kinds.values()].map((parts) => ({
    ...parts[0],
    steps: parts.flatMap(({ steps }) => steps),
  }));
}

/** Readings with the same titles are one, and the fullest is kept. */
function withoutDuplicates(readings: Reading[]): Reading[] {
  const size = ({ steps }: Reading): number =>
    steps.reduce((sum, { lines }) => sum + lines.length, 0);
  const same = Map.groupBy(
    readings,
    ({ steps }) => steps.map(({ title }) => fold(title)).join("\n"),
  );
  return [...same.values()].map((each) => each.reduce((a, b) => size(b) > size(a) ? b : a));
}

/** An "Implementation order" or a checklist with as many items as another reading only repeats it. */
function withoutRecaps(readings: Reading[]): Reading[] {
  const isRecap = ({ heading }: Reading): boolean =>
    /\b(?:order|sequence|checklist)\b|^next/i.test(heading);
  const counts = new Set(
    readings.filter((each) => !isRecap(each)).map(({ steps }) => steps.length),
  );
  return readings.filter((each) => !isRecap(each) || !counts.has(each.steps.length));
}

function readingsIn(top: Block): Reading[] {
  const reading = (block: Block, steps: OutlineStep[]): Reading[] =>
    steps.length ? [{ heading: block.heading, steps }] : [];
  const labelled = labelledReadings(top);
  const inSteps = new Set(
    labelled.flatMap(({ steps }) => steps).flatMap(({ lines }) => lines.map(({ index }) => index)),
  );
  const sections = top.children.flatMap(findStepSections).filter((block) =>
    !withDescendants(block).some(({ index }) => inSteps.has(index))
  );
  const about = (topic: Topic): Reading[] =>
    sections.filter((block) => block.topic === topic).flatMap((block) => {
      const own = topic === "option" ? labelledReadings(block) : [];
      return own.length ? own : reading(block, stepsUnder(block));
    });
  const work = joinParts(about("work"));
  const numbered = reading(top, numberedSteps(top, top.topic === "work"));
  const headed = labelled.length ? labelled : numbered;
  if (headed.length) {
    // A list beside headed steps sums them up, unless it claims to be the steps and has another count.
    const rivals = work.filter(({ heading, steps }) =>
      /^(?:implementation )?(?:steps|tasks)$/i.test(heading) &&
      steps.length !== headed[0].steps.length
    );
    return withoutDuplicates([...headed, ...rivals]);
  }
  const unannounced = (accepts: (list: List) => boolean): Reading[] =>
    joinParts(
      withDescendants(top).slice(1).filter((block) =>
        [block, ...block.above].every(({ topic }) => isOpen(topic))
      ).flatMap((block) => {
        const steps = numberedSteps(block, false);
        return reading(block, steps.length ? steps : listedSteps(block, accepts));
      }),
    );
  const groups = top.children.filter(({ topic }) => isOpen(topic));
  const isAllChecklists = groups.length > 1 && groups.every(hasTasks);
  const attempts = [
    () => withoutRecaps(work),
    () =>
      reading(top, listedSteps(top, ({ topic, form }) => topic === "work" || form === "labelled")),
    () => about("approach"),
    () => about("option"),
    () =>
      reading(
        top,
        listedSteps(top, ({ form, items, topic }) =>
          form === "checklist" ||
          (form === "numbered" && (!top.children.length || isWork(topic))) ||
          (form !== "table" && areMostlyImperative(items))),
      ),
    () => {
      const parts = unannounced(({ form, items, topic }) =>
        form === "labelled" || topic === "work" || (form === "checklist" && isAllChecklists) ||
        (form !== "bullets" && form !== "table" && areMostlyImperative(items))
      );
      return parts.length ? [{ ...parts[0], steps: parts.flatMap(({ steps }) => steps) }] : [];
    },
  ];
  return withoutDuplicates(
    attempts.values().map((attempt) => attempt()).find(({ length }) => length) ?? [],
  );
}

/** Each way in which the sections read as steps. `heading` names the one section to look in. */
export function readingsOf(
  sections: Section[],
  title: Section | undefined,
  heading?: string,
): Reading[] {
  const root = treeOf(sections, title);
  if (heading === undefined) return readingsIn(root);
  const block = withDescendants(root).find((each) =>
    fold(each.heading) === fold(heading.replace(/^#+/, "").trim())
  );
  if (!block) return [];
  const labelled = labelledReadings(block);
  const steps = stepsUnder({ ...block, topic: "work" });
  return labelled.length || !steps.length ? labelled : [{ heading: block.heading, steps }];
}
