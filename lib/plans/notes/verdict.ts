// Reads a reviewer's verdict. A first line that holds only a verdict decides. In any other reply an
// approval must open a line, with no condition and nothing against it. Unclear never approves.
import { normalized, splitLines } from "../../base/text.ts";
import { type Line, markCode } from "../../markdown/lines.ts";
import { withoutComments } from "../../markdown/sections.ts";

export type Gate = "plan" | "step";
export type Verdict = "approved" | "changes" | "unclear";

export const VERDICT_WORDS: Record<Gate, { approved: string; changes: string }> = {
  plan: { approved: "PLAN APPROVED", changes: "PLAN CHANGES REQUESTED" },
  step: { approved: "APPROVED", changes: "CHANGES REQUESTED" },
};

const AGAINST = "changes[ -](?:requested|required|needed)|request(?:ed|ing)? changes|" +
  "needs changes|not (?:yet )?approved|unapproved|disapproved|rejected";
const OPENING = new RegExp(`^(plan:? (?:is )?)?(?:(approved)|${AGAINST})\\b(.*)$`, "is");
const ANY_VERDICT = new RegExp(`\\b(?:approved|${AGAINST})\\b`, "i");
const ANY_AGAINST = new RegExp(`(?<!\\bno )\\b(?:${AGAINST})\\b`, "i");
const SHOUTED_AGAINST = new RegExp(
  `(?:\\b(?:is|be|to|so|now)|[:,—–→-]) (?:PLAN )?(?:${AGAINST.toUpperCase()})\\s*(?:$|[.!,;:—])`,
);
/** The reviewer says that it does not approve. */
const REFUSAL = new RegExp(
  [
    "\\b(?:I|we)(?: \\w+ly| still| therefore)? (?:cannot|can['’]?t|won['’]?t|(?:do|will|can) not|don['’]?t|(?:am|are) (?:unable|not able) to)(?: yet)? approve",
    "\\b(?:I am|I['’]m|we are) (?:not approving|rejecting|requesting changes)",
    "\\b(?:this|step|plan)(?: change| work)? (?:(?:cannot|can['’]?t|should not) be|is not(?: yet)?) approved",
    "^it (?:cannot|can['’]?t|should not) be approved",
    "\\b(?:withdraw|retract|revok|withhold)\\w* (?:my|that) approval",
    "\\bI (?:\\w+ ){0,2}(?:withdraw|retract|revoke|withhold) (?:the )?approval",
    "\\b(?:my|final) verdict (?:is(?: now)?|to):? (?:plan )?(?:changes requested|rejected|not approved)",
  ].join("|"),
  "i",
);
/** Sentences that take an approval back or put a price on it, wherever they stand. */
const RESERVATION = new RegExp(
  [
    REFUSAL.source,
    "\\bit (?:cannot|can['’]?t|should not) be approved",
    "\\b(?:withdraw|retract|revok|withhold)\\w* (?:the )?approval",
    "\\bapproval (?:is |remains )?(?:conditional|contingent|subject|pending|depends|assumes|only)",
    "^(?:one )?(?:conditions?|blockers?|blocking|must[- ]fix|required changes?)(?: of approval)?:(?! ?(?:none|no\\b|n/a))",
    "\\b(?:must|needs? to|has to|have to) be (?:fixed|addressed|resolved|corrected)",
    "\\b(?:must|needs?|fix|add)\\b.{0,200}\\bbefore (?:merging|(?:this|it) (?:is|can be) merged|(?:you|we) merge)",
    "^(?:only )?(?:if|once|after|provided|assuming|as long as)(?: that)? you (?:first )?(?:fix|add|address|correct|resolve)",
  ].join("|"),
  "i",
);
const LABEL_WORD = /^(?:verdict|review|outcome|result|status|decision|conclusion)$/i;
const LABEL_FILLER = /^(?:final|overall|my|the|reviewer|code|plan|step|round|re|is|of|\d+)$/i;
/**
 * "Verdict", "result" and "review" in other languages, for a reviewer that answers in the user's.
 * Only a listed word is a label, because an unknown one may mean "not" or "the executor says".
 */
const TRANSLATED_WORDS = [
  "urteil ergebnis fazit entscheidung bewertung prüfung überprüfung oordeel resultaat beoordeling",
  "résultat décision revue avis veredicto veredito dictamen resultado revisión revisão decisión",
  "decisão conclusión conclusão parecer verdetto esito risultato revisione decisione giudizio",
  "resultat utlåtande bedömning granskning vurdering tulos päätös ítélet eredmény rezultat verdikt",
  "werdykt wynik decyzja recenzja výsledek karar sonuç sonucu inceleme İnceleme putusan keputusan",
  "hasil tinjauan kếtluận kếtquả đánhgiá phánquyết ετυμηγορία αποτέλεσμα απόφαση",
  "вердикт результат итог решение заключение вывод ревью проверка проверки висновок рішення",
  "الحكم النتيجة نتيجة القرار المراجعة نتیجه פסיקה תוצאה החלטה निर्णय फैसला परिणाम समीक्षा ผลการตรวจสอบ ผลลัพธ์",
  "判定 判断 評価 評決 結果 結論 審査 レビュー 结果 结论 裁定 裁决 裁決 审查 審查 审核 審核 评审 評審",
  "판정 결과 결론 평결 검토 리뷰 심사",
].join(" ").replaceAll(" ", "|");
/** The words that may stand beside those, such as "final", "my" and "of the". */
const TRANSLATED_FILLERS = [
  "final finale finales endgültiges gesamt prüf mein der des eind mon mi meu de du la da del della",
  "итоговый окончательный мой النهائي 最終 最终 総合 总体 コード 代码 の 的 최종 코드 review code plan",
].join(" ").replaceAll(" ", "|");
/** A label without its spaces, since many languages join words or write none. */
const TRANSLATED_LABEL = new RegExp(
  `^(?=.*(?:${TRANSLATED_WORDS}))(?:${TRANSLATED_WORDS}|${TRANSLATED_FILLERS}|verdict|\\d)+$`,
  "i",
);
/** What may follow a verdict that is alone on its line. */
const BARE_TAIL = /^[\s.!|。।]*$/;
const STRONG_CONDITION = "pending|provided|providing|subject to|on (?:the )?condition|" +
  "conditional\\w*|contingent|as long as|so long as|assuming|unless|only (?:if|once|after|when)";
const CONDITION = new RegExp(
  `\\?|^\\W*(?:with|for now|in part|in principle|not|fix|no\\W*$)\\b|\\b(?:${STRONG_CONDITION}|if|once|` +
    "until|but|except|however|although|though|must|should|needs?|please|todo|tentative\\w*|" +
    "provisional\\w*|partial\\w*|(?:after|when) (?:you|fix\\w*|add\\w*)|before merg\\w+|false|modulo)\\b",
  "i",
);
/** A sentence that carries on from the verdict's line, or opens with nothing but a condition. */
const CONDITION_BELOW = new RegExp(
  `^(?:${STRONG_CONDITION}|but|once|if|except)\\b|^(?:Provided|Assuming|Subject to|On condition|Conditional|Only if|As long as)\\b`,
);

/** A line without emphasis, emoji, list marks and heading marks. */
function stripMarks(line: string): string {
  return line.replace(/[❌✗✘🚫⛔]/gu, " ✗ ").replace(
    /[*`]|\p{Extended_Pictographic}|\uFE0F|[✓\u200e\u200f]/gu,
    "",
  )
    .replace(/[_\s]+/g, " ").replace(/^(?:[ #+•|-]|\d{1,3}[.)] |\[x\])+/i, "").trim();
}

function labelKind(label: string): "english" | "translated" | undefined {
  const words = label.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const isEnglish = words.some((word) => LABEL_WORD.test(word)) &&
    words.every((word) => LABEL_WORD.test(word) || LABEL_FILLER.test(word));
  if (isEnglish) return "english";
  if (TRANSLATED_LABEL.test(words.join(""))) return "translated";
}

/** The line after labels such as `Verdict:` or `Review round 2 —`, and the kind of each label. */
function withoutLabel(line: string): { text: string; labels: string[] } {
  let text = line;
  const labels: string[] = [];
  while (labels.length < 3) {
    const [whole, label = ""] = /^(.{1,60}?)(?:】:?|[:—–→=|]| -+ | is )\s*/.exec(text) ?? [""];
    const kind = label && labelKind(label);
    if (!kind) break;
    labels.push(kind);
    text = text.slice(whole.length);
  }
  return { text, labels };
}

/** `doubt` cancels an approval, and is no verdict itself. */
type Reading = Verdict | "doubt";

/** What one line says. `undefined` is prose, or an approval at the other gate. */
function readLine(line: string, below: string, gate: Gate): Reading | undefined {
  if (line.includes("~~") && ANY_VERDICT.test(line)) return "unclear";
  const { text, labels } = withoutLabel(line);
  const labelled = labels.length > 0;
  const prose = SHOUTED_AGAINST.test(text) || RESERVATION.test(text) ? "doubt" : undefined;
  const opening = OPENING.exec(text.replace(/^[✗ ]+/, ""));
  if (!opening) {
    return ANY_VERDICT.test(text) && (labelled || /^\w+ly (?:plan )?approved\b/i.test(text))
      ? "doubt"
      : prose;
  }
  const [whole, plan, approves, tail] = opening;
  const alone = /^\s*(?:$|[.!,;:—–(|。।]|-+ )/.test(tail);
  const phrase = whole.slice(0, whole.length - tail.length);
  const stressed = labelled || phrase === phrase.toUpperCase();
  if (!alone && !stressed && !(approves && CONDITION.test(tail.slice(0, 16)))) return prose;
  if (!approves && /^\W*(?:none|no|0)\W*$/i.test(tail)) return;
  if (Boolean(plan) !== (gate === "plan")) return approves ? undefined : "doubt";
  if (!approves) return /^\W*(?:or )?(?:plan )?approved/i.test(tail) ? "unclear" : "changes";
  // A condition in another language cannot be told from praise.
  if (labels.includes("translated") && !BARE_TAIL.test(tail)) return "unclear";
  const doubtful = !alone || prose || line.includes("✗") || CONDITION.test(tail) ||
    ANY_AGAINST.test(tail);
  return doubtful || CONDITION_BELOW.test(below) ? "unclear" : "approved";
}

interface Explained {
  verdict: Verdict;
  /** The line that made it unclear, if one did. */
  because?: string;
}

function linesOf(reply: string): Line[] {
  return withoutComments(markCode(splitLines(normalized(reply, "NFKC"))).lines)
    .filter(({ text }) => text.trim());
}

/** Code, quotations and unticked boxes are not the reviewer's own word. */
function isOwnWord({ text, code }: Line): boolean {
  return !code && !/^(?: {4}|\t)|^\s*(?:>|(?:[-*+] )?\[ \])/.test(text);
}

function wordsOf({ text }: Line): string {
  return stripMarks(text.replace(/(?<=\w )`[^`]{1,80}`/g, "…"));
}

function readTolerantly(all: Line[], gate: Gate): Explained {
  const lines = all.filter(isOwnWord).map(wordsOf).filter(Boolean);
  const readings = lines.map((line, index) => readLine(line, lines[index + 1] ?? "", gate));
  const has = (reading: Reading): boolean => readings.includes(reading);
  if (has("changes") && !has("approved") && !has("unclear")) return { verdict: "changes" };
  const against = readings.findIndex((reading) => reading && reading !== "approved");
  return has("approved") && against < 0
    ? { verdict: "approved" }
    : { verdict: "unclear", because: lines[against] };
}

/** Whether the line holds a verdict, with emphasis or a label at most. */
function isOnlyVerdict(line: Line): boolean {
  const tail = OPENING.exec(withoutLabel(wordsOf(line)).text.replace(/^[✗ ]+/, ""))?.[3];
  return isOwnWord(line) && tail !== undefined && BARE_TAIL.test(tail);
}

/** Whether the line gives a rejection. A lone "rejected" may be a state in the code under review. */
function isRejection(line: Line): boolean {
  const words = wordsOf(line);
  const text = withoutLabel(words).text.replace(/^[✗ ]+/, "");
  const [, , approves, tail] = OPENING.exec(text) ?? [];
  if (tail === undefined || approves || !isOwnWord(line)) return false;
  if (/^(?:\w+ )?verdict\b/i.test(words)) return true;
  if (!/^(?:rejected|unapproved)/i.test(text)) return isOnlyVerdict(line);
  const isListed = /^\s*(?:[-*+]|\d+[.)]) /.test(line.text);
  return isOnlyVerdict(line) && !isListed && (text === words || text.startsWith("REJECTED"));
}

const DEMANDS = new RegExp(
  "^✗? ?(?:(?:required|requested|blocking|mandatory|necessary) (?:changes?|fix(?:es)?|issues?|findings?|problems?|items?|actions?)|" +
    "(?:changes?|fix(?:es)?|actions?) (?:required|requested|needed)|blockers?|(blocking|required)|must[- ](?:fix|change|address))" +
    "(?: before \\w+)?(?: \\([^()]{0,40}\\))? ?(?:$|[:—–] ?(.*))",
  "i",
);
const NOTHING =
  /^\W*(?:$|(?:none|nothing|no|nil|n\/a|0|zero|there (?:are|were|is) no(?:ne)?|I (?:found|have|see) no(?:ne|thing)?|all (?:\w+ ){0,3}(?:fixed|resolved|addressed))\b)/i;

/** Whether the line heads a section of required or blocking changes that has something in it. */
function demandsChanges(line: Line, below: Line | undefined): boolean {
  const match = isOwnWord(line) ? DEMANDS.exec(wordsOf(line)) : null;
  if (!match) return false;
  const [, commonWord, rest] = match;
  // "- blocking: true" describes code, unless it is set off as a title.
  if (commonWord && !/^\s*(?:#|(?:[-*+] )?(?:\*\*|__)|B)/.test(line.text)) return false;
  if (rest) return !NOTHING.test(rest);
  if (!below || NOTHING.test(stripMarks(below.text).replace(/^\[ \]/, ""))) return false;
  const level = ({ text }: Line): number => /^\s*(#+) /.exec(text)?.[1].length ?? Infinity;
  return below.code || level(below) === Infinity || level(below) > level(line);
}

/** Finds a line that takes an approval back: a demand for changes, a rejection or a refusal. */
function findObjection(lines: Line[]): Line | undefined {
  const isEmptySection = (line: Line, below: Line | undefined): boolean =>
    below !== undefined && DEMANDS.test(wordsOf(line)) &&
    /^\W*none\b/i.test(stripMarks(below.text));
  return lines.find((line, at) =>
    demandsChanges(line, lines[at + 1]) ||
    (isRejection(line) && !isEmptySection(line, lines[at + 1])) ||
    (isOwnWord(line) && REFUSAL.test(wordsOf(line).replace(/"[^"]{0,200}"|“[^”]{0,200}”/g, "…")))
  );
}

export function explainVerdict(reply: string, gate: Gate): Explained {
  const lines = linesOf(reply);
  const [first] = lines;
  const said = first && isOnlyVerdict(first) ? readLine(wordsOf(first), "", gate) : undefined;
  const read = said === "approved" || said === "changes"
    ? { verdict: said }
    : readTolerantly(lines, gate);
  const objection = read.verdict === "approved" && findObjection(lines);
  return objection ? { verdict: "unclear", because: wordsOf(objection) } : read;
}

/** The verdict in a note. Its writer cannot be asked what was meant, so every line counts. */
export function readWrittenVerdict(text: string, gate: Gate): Verdict {
  return readTolerantly(linesOf(text), gate).verdict;
}
