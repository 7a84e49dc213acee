// What a plan's agents cost, from its receipts.
import type { Tokens } from "../claude/usage.ts";
import type { Cost } from "./events.ts";

/** A sum of costs. `usd` is of the runs for which the client reported money, if there are any. */
export interface TotalCost extends Cost {
  tokens: Tokens;
  seconds: number;
}

/** Makes a count of each kind of token. */
export function tokensBy(count: (kind: keyof Tokens) => number): Tokens {
  return {
    input: count("input"),
    output: count("output"),
    cacheRead: count("cacheRead"),
    cacheWrite: count("cacheWrite"),
  };
}

function sum(numbers: (number | undefined)[]): number {
  return numbers.reduce<number>((total, each) => total + (each ?? 0), 0);
}

export function sumTokens(all: (Tokens | undefined)[]): Tokens {
  return tokensBy((kind) => sum(all.map((each) => each?.[kind])));
}

export function sumCosts(costs: Cost[]): TotalCost {
  const money = costs.flatMap(({ usd }) => usd ?? []);
  return {
    tokens: sumTokens(costs.map(({ tokens }) => tokens)),
    seconds: sum(costs.map(({ seconds }) => seconds)),
    ...money.length > 0 && { usd: Number(sum(money).toFixed(6)) },
  };
}

function rounded(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}

/** One short line. It is empty when no cost was recorded. */
export function costText({ tokens, seconds = 0, usd }: Cost): string {
  const { input, output, cacheRead, cacheWrite } = sumTokens([tokens]);
  const sent = input + cacheRead + cacheWrite;
  const cached = cacheRead ? ` (${rounded(cacheRead)} cached)` : "";
  const time = seconds < 90 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
  return [
    ...sent || output ? [`${rounded(sent)} tokens in${cached}`, `${rounded(output)} out`] : [],
    ...seconds ? [`${time} of agent time`] : [],
    ...usd === undefined ? [] : [`$${usd.toFixed(2)}`],
  ].join(", ");
}
