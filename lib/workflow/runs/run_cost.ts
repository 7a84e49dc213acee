// Works out a run's cost, from the caller's figures or else from the client's transcripts.
import { warnOnFailure } from "../../base/errors.ts";
import { repliesTo } from "../../claude/usage.ts";
import { sumTokens, tokensBy } from "../../ledger/cost.ts";
import type { Cost } from "../../ledger/events.ts";
import type { OpenRun } from "./run.ts";
import type { SessionContext } from "../session.ts";

export async function costOfRun(
  { workspace: { env }, session }: SessionContext,
  run: OpenRun,
  { tokens, seconds, usd }: Cost = {},
): Promise<Cost> {
  seconds ??= Math.round((env.now().getTime() - run.at) / 1000);
  const cost = { tokens, usd, seconds };
  const { agent, transcript } = run;
  if (tokens || !agent || !transcript) return cost;
  const read = () => repliesTo(transcript, agent);
  const replies = await warnOnFailure(env, "Cannot count the tokens.", read);
  if (!replies?.length) return cost;
  // An agent that is resumed goes on in the same transcript.
  const earlier = session.runs.findLast((each) =>
    each.ended && each.agent === agent && each.counted
  )?.counted;
  const total = sumTokens(replies);
  run.counted = total;
  return { ...cost, tokens: tokensBy((kind) => Math.max(0, total[kind] - (earlier?.[kind] ?? 0))) };
}
