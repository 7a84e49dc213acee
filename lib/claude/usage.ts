// The tokens that a subagent has used. Hooks are told only those of its last request.
import { asObject, asText, tryObject } from "../base/json.ts";
import { entryNames, MIB, readStart, readText } from "../base/read.ts";

const READ_LIMIT = 256 * MIB;

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** The tokens in a `usage` of the Messages API. */
export function tokensIn(usage: unknown): Tokens {
  const read = (name: string): number => Math.max(0, Number(asObject(usage)[name]) || 0);
  return {
    input: read("input_tokens"),
    output: read("output_tokens"),
    cacheRead: read("cache_read_input_tokens"),
    cacheWrite: read("cache_creation_input_tokens"),
  };
}

/** The tokens of each reply so far to an agent and its helpers. `transcript` is their session's. */
export function repliesTo(transcript: string, agent: string): Tokens[] {
  const folder = `${transcript.replace(/\.jsonl$/, "")}/subagents`;
  const helpers = Map.groupBy(
    entryNames(folder).flatMap((name) => /^agent-(.+)\.meta\.json$/.exec(name)?.[1] ?? []),
    (id) => tryObject(readText(`${folder}/agent-${id}.meta.json`) ?? "")?.parentAgentId,
  );
  const ids = new Set([agent]);
  for (const id of ids) for (const helper of helpers.get(id) ?? []) ids.add(helper);
  // Each block of a reply has a line of its own that repeats the usage. The last is complete.
  const replies = new Map<string, Tokens>();
  for (const id of ids) {
    for (const line of readStart(`${folder}/agent-${id}.jsonl`, READ_LIMIT)?.split("\n") ?? []) {
      const entry = line.includes('"usage"') ? tryObject(line) : undefined;
      const message = asObject(entry?.message);
      if (entry?.type === "assistant") replies.set(asText(message.id), tokensIn(message.usage));
    }
  }
  return [...replies.values()];
}
