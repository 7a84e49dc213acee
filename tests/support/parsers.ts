// Each parser, with the pieces that its input is made of and the size that it must take.
import { Failure } from "../../lib/base/errors.ts";
import { findSecrets } from "../../lib/base/secrets.ts";
import { parseShell } from "../../lib/claude/shell.ts";
import { locate } from "../../lib/evidence/checks/command.ts";
import { anchorsOf, citingSections } from "../../lib/knowledge/anchors/citations.ts";
import { parsePointer, splitFrontmatter } from "../../lib/knowledge/pointers/pointer.ts";
import { fieldValues } from "../../lib/markdown/frontmatter.ts";
import { parseNote } from "../../lib/markdown/sections.ts";
import { parseReview } from "../../lib/panel/review.ts";
import { outlineOf } from "../../lib/plans/import/outline.ts";
import { parsePlan } from "../../lib/plans/store/parse.ts";
import { stateOf } from "../../lib/plans/state/state.ts";
import { explainVerdict } from "../../lib/plans/notes/verdict.ts";
import { DEFAULT_CONFIG } from "../../lib/workspace/config.ts";

const TEXT = [
  "\n",
  "\r\n",
  " ",
  "\t",
  "a",
  "1",
  "é",
  "\u0301\u0323",
  "日本",
  "\ud83d",
  "\0",
  "-",
  "*",
  "_",
  ".",
  ":",
  ",",
  "(",
  ")",
  "`",
  '"',
  "\\",
];
const MARKDOWN = [
  ...TEXT,
  "#",
  "# ",
  "\n## ",
  "\n### ",
  "---",
  "\n---\n",
  "\n```",
  "\n~~~\n",
  "> ",
  "\n- ",
  "<!--",
  "-->",
  "|",
  "[",
  "]",
  "[[",
  "]]",
];
const CONFIG = { ...DEFAULT_CONFIG, repos: { api: "api", web: "web" } };
const TABLE = "| Step | Repo | Status |\n|---|---|---|\n";
/** Closes any frontmatter, fence or comment. A fence is first opened, in case none is. */
const CLOSE = `\n---\n~~~x\n${"~".repeat(40)}\n\`\`\`x\n${"`".repeat(40)}\n-->\n\n`;
const PROSE = `${"Some words. ".repeat(80)}\n`;

function planOf(master: string, step: string): Promise<ReturnType<typeof stateOf>> {
  const files: Record<string, string> = { "00-master-plan.md": master, "step-01-a.md": step };
  return parsePlan({
    id: "a/b",
    folder: "/v",
    names: Object.keys(files),
    read: (name) => files[name],
  }, CONFIG).then((plan) => stateOf(plan, "written"));
}

/** A malformed pointer is reported by throwing, which is no crash. */
function pointerOf(text: string): ReturnType<typeof parsePointer> | undefined {
  try {
    return parsePointer(splitFrontmatter(text).body);
  } catch (error) {
    if (!(error instanceof Failure)) throw error;
  }
}

export interface Parser<Result = unknown> {
  /** Each lead puts what follows it where the parser works hardest. */
  leads: string[];
  tokens: string[];
  parse(text: string): Result | Promise<Result>;
  ending: {
    /** Where random filler would rightly hide the ending, this lead and unit do not. */
    filler?: [lead: string, unit: string];
    /** This text is put after the filler. */
    text: string;
    /** Picks from the result the part that must equal `expected`. */
    found(result: Result): unknown;
    expected: unknown;
  };
}

/** Lets the compiler check an ending against the result of its own parser. */
function parser<Result>(definition: Parser<Result>): Parser<Result> {
  return definition;
}

export const PARSERS: Record<string, Parser> = {
  "sections": parser({
    leads: ["", "# ", "---\ntags: [", "---\ntags:\n"],
    tokens: [...MARKDOWN, "tags: ", "'", "{{"],
    parse(text) {
      const note = parseNote(`${text}\n---\n`);
      return { tags: fieldValues(note, "tags"), heading: note.sections.at(-1)?.heading };
    },
    ending: { text: `${CLOSE}## Last`, found: ({ heading }) => heading, expected: "Last" },
  }),
  "step tables": parser({
    leads: ["## Steps\n", `${TABLE}| step-01-a | `, "## Steps\n- step-01-a "],
    tokens: [
      ...MARKDOWN,
      TABLE,
      "\n|-|\n",
      "step-1",
      "[[step-01-a]]",
      "](step-2.md)",
      "api",
      "\n## Revision 1\n",
      "\n## Review\n",
      " pending",
      "%e9",
    ],
    parse: (text) => planOf(text, ""),
    ending: {
      text: `${CLOSE}## Revision 2\n\n${TABLE}| step-07-last | web |`,
      found: ({ steps }) => steps.map(({ step }) => [step.key, step.repos]),
      expected: [["step-07-last", ["web"]]],
    },
  }),
  "step notes": parser({
    leads: ["## Plan\n", "## Plan\nRepo: ", "## Plan\nCheck: "],
    tokens: [...MARKDOWN, "\nRepo:", "\nCheck:", "api", "\n## Plan\n", "\n## Review\n", "APPROVED"],
    parse: (text) => planOf(`${TABLE}| step-01-a | api |\n`, text),
    ending: {
      text: `${CLOSE}## Plan\nCheck: \`make last\``,
      found: ({ steps }) => steps[0].step.check,
      expected: "make last",
    },
  }),
  "plan outlines": parser({
    leads: ["", "1. "],
    tokens: [...MARKDOWN, "\n1. ", "\n## Step 1", "**"],
    parse: outlineOf,
    ending: {
      text: `${CLOSE}## Step 2: Last`,
      found: ({ steps }) => steps.at(-1)?.title,
      expected: "Last",
    },
  }),
  "verdicts": parser({
    leads: ["", "APPROVED ", "Verdict: "],
    tokens: [
      ...MARKDOWN,
      "APPROVED",
      "PLAN ",
      "CHANGES REQUESTED",
      "not ",
      "must ",
      "if ",
      "Verdict:",
      "~~",
      "✅",
      "I ",
    ],
    parse: (text) => explainVerdict(text, "step").verdict,
    ending: {
      filler: ["", PROSE],
      text: "\nAPPROVED",
      found: (verdict) => verdict,
      expected: "approved",
    },
  }),
  "review blocks": parser({
    leads: ["", "## Findings\n| 1 | "],
    tokens: [
      ...MARKDOWN,
      "\n## Findings\n",
      "\n| 1 | CRITICAL | x |\n",
      "NOTE",
      "Severity",
      "\n## Details\n",
      "\nagent: a",
      "\ncritical: 0",
      "\nverdict: PASS",
    ],
    parse: parseReview,
    ending: {
      text: `${CLOSE}## Findings\n| 9 | CRITICAL | Last |`,
      found: ({ verdict, critical }) => [verdict, critical.at(-1)],
      expected: ["FAIL", "| 9 | CRITICAL | Last |"],
    },
  }),
  "pointers": parser({
    leads: ["", "vault: ", "vault: a | note: "],
    tokens: [...TEXT, "vault", "|", " | note: ", "/", "..", ".md", "---\n", "\u200b"],
    parse: pointerOf,
    ending: {
      filler: ["---\n", PROSE],
      text: "\n---\nvault: main | note: last.md",
      found: (pointer) => pointer,
      expected: { vault: "main", note: "last.md" },
    },
  }),
  "citations": parser({
    leads: ["", "anchor: ", "`"],
    tokens: [
      ...MARKDOWN,
      "\nanchor: ",
      "api@",
      "abcdef1",
      "`src/a.ts:1-2`",
      "``",
      "api:",
      "/",
      "#L1",
    ],
    parse(text) {
      const note = parseNote(text);
      return [anchorsOf(note), citingSections(note, (name) => name === "api")] as const;
    },
    ending: {
      text: `${CLOSE}## Last\nanchor: web@1234567\n\nSee \`last.ts:3\`.`,
      found: ([anchors, sections]) => [anchors.at(-1)?.commit, sections.at(-1)?.citations[0]?.path],
      expected: ["1234567", "last.ts"],
    },
  }),
  "shell commands": parser({
    leads: ["", '"', "cat <<E\n"],
    tokens: [
      ...TEXT,
      "'",
      "$(",
      "$",
      "&&",
      "||",
      "|",
      "&",
      ";",
      ">",
      "<<",
      "2>&1",
      "#",
      "\\\n",
      "npm test",
      "cd a;",
      "CI=1 ",
    ],
    parse: (text) => [parseShell(text), locate(text, "/w")] as const,
    ending: {
      filler: ["cat <<E\n", PROSE],
      text: "\nE\ncd last && npm test",
      found: ([commands]) => commands.at(-1)?.words,
      expected: ["npm", "test"],
    },
  }),
  "credentials": parser({
    leads: ["", "-----BEGIN PRIVATE KEY-----", "a://"],
    tokens: [
      ...TEXT,
      "/",
      "@",
      "=",
      "a://b:",
      "token=",
      "Bearer ",
      "eyJ",
      "sk-",
      "-----BEGIN PRIVATE KEY-----",
      "A: b\n",
    ],
    parse: findSecrets,
    ending: {
      text: `\n\nLast: ghp_${"a1".repeat(18)}`,
      found: ({ text }) => text.slice(text.lastIndexOf("\n") + 1),
      expected: "Last: [masked token]",
    },
  }),
};

/** A lead, then one or two tokens over and over, then a character that ends no construct. */
export function runOf(lead: string, unit: string, size: number): string {
  return `${lead}${unit.repeat(Math.max(0, Math.floor((size - lead.length - 1) / unit.length)))}x`;
}
