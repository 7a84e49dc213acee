// The lines that outlive a message: a review's `Follow-up:` and `Lesson:`, and a report's `Commit:`.
import { clip, oneLine, plainSpaces, splitLines } from "../../base/text.ts";
import type { Verdict } from "./verdict.ts";

const MOST = 20;
const LENGTH = 500;
const NOTHING = /^(?:none|nothing|n\/?a|no)(?: (?:needed|required|noted))?\W*$|^\W*$/i;
const BULLET = /^\s*(?:[-*+•]|\d+[.)])\s+(?:\[ \]\s+)?/;
const LABELS = { followUps: "follow[- ‐‑]?ups?", lessons: "lessons?(?: learn(?:ed|t))?" };

/**
 * The text after each such label, with the lines that wrap it. A label with nothing after it heads a
 * list, and each item is one.
 */
export function remarksIn(review: string, kind: keyof typeof LABELS): string[] {
  const label = new RegExp(
    `^(#+ )?[*_]{0,2}(?:${
      LABELS[kind]
    })(?: #?\\d+| \\([^()]{0,40}\\))?[*_]{0,2} ?(?:[:：][*_]{0,2}|$)(.*)`,
    "i",
  );
  const found: string[] = [];
  let within: "nothing" | "remark" | "list" | "item" = "nothing";
  let fenced = false;
  for (const line of splitLines(plainSpaces(review))) {
    if (/^\s*(```|~~~)/.test(line)) {
      fenced = !fenced;
      within = "nothing";
    }
    if (fenced) continue;
    const text = line.replace(BULLET, "").trim();
    const rest = label.exec(text)?.[2].trim();
    const listing: boolean = within === "list" || within === "item";
    if (rest !== undefined) {
      within = rest ? "remark" : "list";
      found.push(rest);
    } else if (!text) within = listing ? "list" : "nothing";
    else if (BULLET.test(line)) {
      within = listing ? "item" : "nothing";
      if (listing) found.push(text);
    } else if (within === "list" && found.at(-1) === "" && text[0] !== "#") {
      within = "remark";
      found.push(text);
    } else if (within === "list" || /^#|^[*_]{0,2}[\w -]{1,20}[*_]{0,2}:|^[^a-z]+$/.test(text)) {
      within = "nothing";
    } else if (within !== "nothing") found.push(`${found.pop()} ${text}`);
  }
  const remarks = found.filter((text) => !NOTHING.test(text)).map((text) =>
    clip(oneLine(text), LENGTH)
  );
  return [...new Set(remarks)].slice(0, MOST);
}

/** The remarks that a receipt keeps. */
export function remarksOf(
  text: string,
  verdict: Verdict,
): { followUps?: string[]; lessons?: string[] } {
  const followUps = remarksIn(text, "followUps");
  const lessons = verdict === "changes" ? remarksIn(text, "lessons") : [];
  return { ...followUps.length && { followUps }, ...lessons.length && { lessons } };
}

/** The subject in a report's last `Commit:` line. An executor that committed may give the id there. */
export function subjectIn(report: string): string | undefined {
  const lines = plainSpaces(report).matchAll(
    /^[-*+ ]{0,8}[*_]{0,2}commit(?: subject| message)?[*_]{0,2} ?[:：][*_]{0,2}(.*)/gim,
  );
  const subject = [...lines].at(-1)?.[1].trim().replace(/^`([^`]*)`$|^"([^"]*)"$/, "$1$2")
    .replace(/^(?=[a-f]*\d)[0-9a-f]{7,40}\b\W*/, "");
  return subject && !NOTHING.test(subject) ? clip(oneLine(subject), 200) : undefined;
}
