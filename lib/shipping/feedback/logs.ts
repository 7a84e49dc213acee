// Finds the useful part of a job's log, of any size, in one pass and a fixed amount of memory.
import { clip, splitLines, withoutColours } from "../../base/text.ts";

const LINE_LENGTH = 300;
/** How many lines are kept of the first errors, and of the end of the step that failed. */
const ERROR_LINES = 30;
const LAST_LINES = 40;
/** How many lines after an error belong to it. */
const CONTEXT = 3;
const ERROR = /\b(error|fail(ed|ure|s)?|panic(ked)?|not ok)\b|[a-z]Error\b|[✗✖×]/i;
/** GitHub Actions starts each line with the time, and tools print control characters. */
// deno-lint-ignore no-control-regex
const DECORATION = /^\d{4}-\d\d-\d\dT[\d:.]+Z ?|[\x00-\x08\x0b-\x1f]/g;

async function* readLines(log: ReadableStream<BufferSource>): AsyncGenerator<string[]> {
  let rest = "";
  for await (const chunk of log.pipeThrough(new TextDecoderStream())) {
    const lines = splitLines(rest + chunk);
    rest = lines.pop()!.slice(0, 10 * LINE_LENGTH);
    yield lines;
  }
  yield [rest];
}

/** The first lines that name an error, and the last ones before the first step failed. */
export async function excerptLog(log: ReadableStream<BufferSource>): Promise<string> {
  const errors: { at: number; text: string }[] = [];
  const last: typeof errors = [];
  let at = 0;
  let lastError = -Infinity;
  reading: for await (const lines of readLines(log)) {
    for (const line of lines) {
      const plain = withoutColours(line.slice(0, 10 * LINE_LENGTH));
      const text = clip(plain.replace(DECORATION, ""), LINE_LENGTH);
      if (!text.trim()) continue;
      at++;
      if (errors.length < ERROR_LINES && ERROR.test(text)) lastError = at;
      if (errors.length < ERROR_LINES && at - lastError <= CONTEXT) errors.push({ at, text });
      if (last.push({ at, text }) > LAST_LINES) last.shift();
      if (text.startsWith("##[error]Process completed")) break reading;
    }
  }
  const kept = [...errors.filter((line) => line.at < last[0].at), ...last];
  return kept.flatMap(({ at, text }, index) =>
    at > (kept[index - 1]?.at ?? 0) + 1 ? ["[…]", text] : text
  ).join("\n");
}
