// What the headings and labels of a free-form plan say about the text below them.
import { clip, fold, oneLine } from "../../base/text.ts";

export type Topic =
  /** The steps are here. */
  | "work"
  /** The steps in short, as in "Implementation order". */
  | "recap"
  /** The steps are here, unless another section has them. */
  | "approach"
  /** One of several ways to do it. */
  | "option"
  | "verification"
  /** What is not to be done now. */
  | "excluded"
  /** Numbered things here are not work: risks, questions, how something behaves. */
  | "aside"
  /** Like an aside, but steps often follow it with no heading of their own. */
  | "preface";

/** A heading or a line such as `Task A1: Writer` or `2. Button`. */
export interface Label {
  /** `number` has no word. */
  unit: keyof typeof UNITS | "number";
  id: string;
  rest: string;
}

const UNITS = {
  task: /^(?:task|unit|[tu]|tarea|tarefa|tâche|aufgabe|attività|задача|任务|任務|タスク|작업)$/,
  step: /^(?:step|paso|passo|étape|schritt|stap|krok|шаг|步骤|步驟|步|ステップ|手順|bước)$/,
  phase:
    /^(?:phase|stage|iteration|milestone|pr|commit|slice|change|fix|etapa|fase|этап|фаза|阶段|階段|フェーズ|단계)$/,
  group: /^(?:part|parte|partie|teil|chunk|stream|workstream|track|wave|batch|sprint|week|day)$/,
};
const ID = String.raw`[A-Z]?\d{1,4}(?:\.\d{1,3}){0,2}[a-zA-Z]?`;
const END = String.raw`(?:[*_]{0,2}\s?(?:[.:：)、—–-]|$)|\s)[\s*_.:：—–-]{0,6}`;
const NAMED = new RegExp(
  String
    .raw`^(?<word>\p{L}{1,12}?)(?:[ -]?#?(?<id>${ID})| (?<letters>(?:[A-Z]|[IVX]{2,4}|One|Two|Three|Four|Five|Six)(?= ?(?:[.:—–(-]|$))))${END}`,
  "u",
);
const COUNTED =
  /^第? ?(?<id>[\d一二三四五六七八九十]{1,3}) ?(?<word>步|阶段|階段|단계)[\s:：、.—-]{0,4}/;
const NUMBER =
  /^(\d{1,3}(?:\.\d{1,3}){1,2}(?=\.?\s)|\d{1,3}(?=[.):、](?!\d)| [—–-] ))[.):、]?[\s*_—–-]{0,6}/;
/** Emphasis, a status in brackets, an emoji. */
const DECORATION = /^(?:\[[^[\]]{0,12}\](?!\()|[^\p{L}\p{N}`[("'./@]){0,12}/u;

export function labelOf(line: string): Label | undefined {
  const text = line.slice(0, 1000).replace(DECORATION, "");
  const number = NUMBER.exec(text);
  if (number) return { unit: "number", id: number[1], rest: text.slice(number[0].length) };
  const match = COUNTED.exec(text) ?? NAMED.exec(text);
  if (!match?.groups) return;
  const { word, id, letters } = match.groups;
  const rest = text.slice(match[0].length);
  const units = Object.keys(UNITS) as (keyof typeof UNITS)[];
  const unit = units.find((each) => UNITS[each].test(fold(word)));
  // "Fix 404 pages" is a title.
  const isTitle = rest && !/[.:：)—–-][\s*_]*$/.test(match[0]) &&
    /^(?:fix|change|commit|batch|track|stream|slice)$/i.test(word);
  if (unit && !isTitle) return { unit, id: id ?? letters, rest };
}

/** Whether the label's word is one for a piece of work. */
export function namesWork(label: Label | undefined): label is Label {
  return label !== undefined && label.unit !== "number";
}

/** Whether a number is past the first, so that it carries a series on. */
export function carriesOn(id = ""): boolean {
  return !/^(?:\D?0*[01](?:\.[01])*|[AI]|One|一)?$/.test(id);
}

const VERBS = new Set(
  ("add adjust allow apply build bump call change clean configure connect convert copy create " +
    "define delete deploy disable document drop enable ensure expose extend extract fix generate " +
    "handle hook implement import install integrate introduce make merge migrate modify move " +
    "port publish refactor register release remove rename replace restore rewrite run set ship " +
    "show split store support switch update upgrade use wire wrap write").split(" "),
);

/** Whether the text opens with a verb that asks for a change. */
export function isImperative(text: string): boolean {
  const [, word] =
    /^[\W_]{0,4}([a-z]+) (?!(?:order|plan|steps|list|flow|cases|log|notes)\b)/i.exec(text) ?? [];
  return VERBS.has(fold(word ?? ""));
}

/** The first that matches a heading decides. */
const TOPICS: { topic: Topic; shape: RegExp }[] = [
  {
    topic: "excluded",
    shape:
      /\b(?:out of scope|not in scope|non.goals?|future|later|deferred|follow.?ups?|rejected|considered|alternatives|not (?:doing|included|changing))\b/,
  },
  {
    topic: "option",
    shape:
      /^(?:(?:option|alternative|variant|approach|plan|solution|proposal) (?:[a-z]|\d)\b|alternative\b|(?:original|revised|old|previous) (?:plan|steps))/,
  },
  { topic: "work", shape: /^implementation (?:and|&) test/ },
  {
    topic: "verification",
    shape:
      /\b(?:verif\w+|validation|acceptance|(?:success|exit) criteria|definition of done|done when|how to (?:test|check)|qa)\b|^(?:(?:manual|automated|unit|integration|final) )?(?:test(?:s|ing)?|checks?)\b|验证|验收|测试|検証|テスト|vérification|pruebas|testes|проверка/,
  },
  {
    topic: "aside",
    shape:
      /\b(?:risks?|questions?|open (?:items|issues)|reproduc\w+|rollback|dependencies|prerequisites?|assumptions?|constraints?|requirements?|decisions?|references?|current|existing|today|how it works|flow|behaviou?r|edge cases|examples?|usage|scenarios?|problems?|causes?|findings?|trade.?offs?|considerations?|panel|progress|log|contents|breaking|files)\b|风险/,
  },
  { topic: "preface", shape: /\b(?:notes?|summary|overview|architecture)$/ },
  {
    topic: "recap",
    shape:
      /\b(?:checklist|(?:implementation|execution|build) (?:order|sequence))\b|^(?:next|summary of) /,
  },
  {
    topic: "work",
    shape:
      /\b(?:steps|tasks|phases|stages|milestones|implementation|changes|roadmap|to.?dos?|work (?:items|plan|breakdown)|action (?:items|plan)|(?:execution|build) plan|pasos|passos|etapas|fases|tareas|tarefas|schritte|aufgaben|umsetzung|tâches)\b|étapes|步骤|任务|实施|手順|タスク|шаги|задачи|этапы/,
  },
  {
    topic: "approach",
    shape:
      /\b(?:approach|plan|plano|solution|strategy|proposal|fix(?:es)?|order|sequence)\b|计划|方案|計画|план/,
  },
  {
    topic: "preface",
    shape:
      /\b(?:context\w?|background|goals?|objectives?|scope|motivation|why|introduction|design|data model|tech stack|overview|summary)\b|背景|概述|目标|概要/,
  },
];

/** Whether a step's own title says that it is not for now. */
export function isDeferred(title: string): boolean {
  return /(?:^|[(—–:] ?)(?:future(?: work| \w+ments)?|later|deferred|out of scope)(?:[),:]|$)/i
    .test(title);
}

export function topicOf(heading: string): Topic | undefined {
  const label = labelOf(heading);
  if (label && isDeferred(label.rest)) return "excluded";
  const text = (label?.rest ?? heading.slice(0, 400)).replace(DECORATION, "");
  const words = fold(text).replace(/`[^`]*`|[*_:]/g, "").trim();
  const topic = TOPICS.find(({ shape }) => shape.test(words))?.topic;
  // "Add the risk score" and "Task 2: Tests" are steps, whatever words they have.
  if (isImperative(text)) return;
  if (!namesWork(label) || (label.unit === "group" && topic === "preface")) return topic;
}

/** A step's title, without its label, status and tags. A list item's is its first phrase. */
export function titleIn(line: string, isItem: boolean): string {
  const whole = oneLine(line.slice(0, 400)).replace(/^(?:\[[^[\]]{0,12}\] ){1,3}/, "");
  const text = oneLine(labelOf(line)?.rest ?? whole).replace(/^(?:\[[^[\]]{0,12}\] ){1,3}/, "");
  // A label takes the opening of its bold text with it.
  const bold = /\*\*/.test(whole.slice(0, whole.length - text.length + 2))
    ? /^(?:\*\*)?([^*]+)\*\*/.exec(text)?.[1]
    : undefined;
  const phrase = /^\S+ .*?(?=[.:;] | [—–-] )/.exec(text)?.[0];
  const title = ((isItem ? bold ?? phrase : undefined) ?? text).replace(/[*`]|~~/g, "")
    .replace(
      / ?(?:\((?:priority|~?\d+ ?(?:min|h|day)|done|complete)|\[(?:done|complete|pending)|[✅🎯⏳]).*$|[.:]$/iu,
      "",
    );
  return clip(title.trim() || whole.replace(/[*`#]/g, "").trim(), 60);
}
