// How each parser's time grows on its worst input: the slowest repeated token, up to the note limit.
import { NOTE_LIMIT } from "../../lib/base/read.ts";
import { PARSERS, runOf } from "../support/parsers.ts";
import { printTable } from "./measure.ts";

const TRIAL = 32 * 1024;

async function time(parse, text) {
  const start = performance.now();
  await parse(text);
  return performance.now() - start;
}

export async function parsers() {
  const rows = [];
  for (const [name, { leads, tokens, parse }] of Object.entries(PARSERS)) {
    const trials = [];
    for (const lead of leads) {
      for (const token of tokens) {
        trials.push({ lead, token, taken: await time(parse, runOf(lead, token, TRIAL)) });
      }
    }
    const { lead, token } = trials.sort((a, b) => b.taken - a.taken)[0];
    const [quarter, whole] = [
      await time(parse, runOf(lead, token, NOTE_LIMIT / 4)),
      await time(parse, runOf(lead, token, NOTE_LIMIT)),
    ];
    rows.push([
      name,
      `${quarter.toFixed(0)} ms`,
      `${whole.toFixed(0)} ms`,
      (whole / quarter).toFixed(1),
    ]);
  }
  printTable("Parsers. Linear growth is 4, and quadratic 16", [
    "Parser",
    "1 MiB",
    "4 MiB",
    "Growth",
  ], rows);
}
