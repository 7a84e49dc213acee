// The commands by which a free-form plan says that its work is to be verified.
import type { Line } from "../../markdown/lines.ts";
import { CODE_SPAN } from "../../markdown/wording.ts";
import { topicOf } from "./words.ts";

export interface ImportedCheck {
  command: string;
  /** The folder that a `cd` puts it in. */
  folder?: string;
  /** The line that gives it or leads in to it, which may name its repo. */
  context: string;
  /** Why it cannot be a check, if it cannot. */
  unfit?: string;
}

/** Programs that do nothing but check. */
const CHECKERS =
  "pytest|jest|vitest|mocha|tsc|eslint|ruff|mypy|pyright|flake8|rspec|rubocop|phpunit|phpstan|tox|ctest|shellcheck|golangci-lint|actionlint";
/** Programs that check when their arguments say so. */
const RUNNERS =
  "npm|npx|pnpm|yarn|bun|bunx|deno|node|python3?|uv|poetry|cargo|go|make|just|task|mvn|gradle|dotnet|swift|mix|bundle|rake|rails|composer|php|ruby|flutter|dart|bazel|cmake|zig|xcodebuild|terraform|prettier|biome|playwright|sh|bash";
const OTHERS = "curl|wget|git|docker|kubectl|psql|open|rm|sudo|pip|grep|rg|ls|cat";
const PROGRAM = new RegExp(
  String
    .raw`^(?:[A-Z_]+=(?:\S*\[masked )?\S* ){0,5}(?:(?:\S*/)?(${CHECKERS})(?: |$)|(${RUNNERS}) \S|(make$|(?:\./|bin/)[\w/-]+(?:\.sh)?(?: |$))|(?:${OTHERS}) \S)`,
);
const CHECKING = new RegExp(
  String
    .raw`(?<![a-z])(?:${CHECKERS}|tests?|unittest|spec|lint|check|typecheck|build|vet|clippy|verify|validate|analyze|e2e)(?![a-z])`,
);

/** The commands that cannot be checks, by the reason. */
const UNFIT = {
  "it holds a credential": /\[masked /,
  "it has a placeholder": /<[\w -]{1,40}>|\.\.\.(?<!\/\.\.\.)|…|```/,
  "it does not end by itself":
    /[ :](?:dev|start|serve|server|runserver|preview)(?: |$)|(?:--|:)(?:watch|ui)(?:All)?(?: |$)|[^&]&$/,
  "it changes something":
    /[ :](?:install|add|deploy|publish|release|migrate|push|apply|destroy|seed|reset)(?![\w./-])|--(?:fix|write|update\w*)\b|\b(?:rm|sudo) /,
};
const NEGATED = /\b(?:not|never|don't|without|skip|instead of|currently)\b[^.;`]{0,30}$/i;
const FAILS =
  /^\W{0,6}(?:expect(?:ed)?\W{1,6}|should |must |and (?:see|watch|confirm|verify) (?:that )?it |to (?:see|confirm|verify) (?:that )?it )?fail/i;
const SHELL_FENCE = /^[\s*+-]*(?:```+|~~~+)\s*(?:sh|bash|zsh|shell|console)?\s*$/;
const CUE = /\b(?:run|verif\w+|checks?|tests?|pass(?:es)?|confirm|validat\w+)\b/i;

function isVerifying(text: string): boolean {
  const label = /^[\s*+#_-]*(?:\d+[.)] )?(?:\[.\] )?[*_]*([^:`]{1,40})(?::|\*\*|$)/.exec(
    text.slice(0, 80),
  )?.[1];
  return label !== undefined && topicOf(label) === "verification";
}

/** The commands in a step, or with `isStep` false, those in the plan's sections on verification. */
export function findChecks(lines: Line[], isStep: boolean): ImportedCheck[] {
  const found = new Map<string, ImportedCheck>();
  /** The level of the heading about verification that is open. A label such as `**Verify:**` has 7. */
  let scope = 0;
  let fence: { isShell: boolean; folder?: string; pending: string } | undefined;
  let context = "";
  let heading = "";
  const add = (text: string, isAsked: boolean, folder?: string): void => {
    const [, moved, command] = /^(?:cd ([\w./-]+) ?(?:&&|;) ?)?(.*)$/s.exec(text)!;
    const [program, checker, runner, script] = PROGRAM.exec(command) ?? [];
    const isCheck = checker || ((runner || script) && CHECKING.test(command));
    if (!program || command.length > 500 || !(isAsked || (isStep && isCheck))) return;
    const unfit = Object.entries(UNFIT).find(([, shape]) => shape.test(command))?.[0] ??
      (checker || runner || script ? undefined : "its exit code may not tell the result");
    const entry = { command, folder: moved ?? folder, context: `${heading}\n${context}`, unfit };
    found.set(`${entry.folder} ${command} ${isStep ? "" : entry.context}`, entry);
  };
  const filled = lines.filter(({ text }) => text.trim());
  filled.forEach(({ text, code }, at) => {
    if (code && /^[\s*+-]*(?:```|~~~)/.test(text.slice(0, 80))) {
      fence = fence ? undefined : { isShell: SHELL_FENCE.test(text.slice(0, 80)), pending: "" };
    } else if (code && fence?.isShell) {
      const line = fence.pending + text.slice(0, 600).trim().replace(/^\$ |(?:^| +)#.*$/g, "");
      fence.pending = line.endsWith("\\") ? `${line.slice(0, -1).trimEnd().slice(0, 600)} ` : "";
      const moved = /^cd (?:\.\.\/)?([\w./-]+)$/.exec(line)?.[1];
      if (moved) fence.folder = moved;
      else if (!fence.pending) add(line, scope > 0, fence.folder);
    } else if (!code) {
      fence = undefined;
      const level = /^#{1,6}(?= )/.exec(text)?.[0].length ?? 0;
      const isParagraph = /^[^\s\d`+-]/.test(text) && !text.startsWith("* ");
      if (level ? level <= scope : scope === 7 && isParagraph) scope = 0;
      const isLabelled = isVerifying(text);
      if (!scope && isLabelled && (level || !text.includes("`"))) scope = level || 7;
      context = text.slice(0, 2000);
      if (level) heading = context;
      const isCued = scope || isLabelled || CUE.test(context.replace(CODE_SPAN, ""));
      for (const span of isCued ? context.matchAll(CODE_SPAN) : []) {
        const after = context.slice(span.index + span[0].length);
        const next = filled[at + 1]?.text ?? "";
        const isToFail = FAILS.test(after) ||
          (/^\W*expected/i.test(next.slice(0, 20)) && FAILS.test(next));
        if (isToFail || NEGATED.test(context.slice(Math.max(0, span.index - 50), span.index))) {
          continue;
        }
        add(span[2].trim(), scope > 0 || isLabelled);
      }
    }
  });
  return [...found.values()];
}
