// How a client's turn ended, as its stream of messages tells.
import { asObject, asText, type JsonObject } from "../base/json.ts";
import { clip, oneLine } from "../base/text.ts";

export type Ending =
  | { how: "answered"; text: string }
  /** `until` is when the limit lifts, in milliseconds since 1970, if the client said. */
  | { how: "limited"; cause: string; until?: number }
  /** A permanent failure, which is not worth retrying. */
  | { how: "refused"; cause: string }
  /** A failure after which a fresh agent may do better. */
  | { how: "crashed"; cause: string }
  /** It has used its share of the budget. */
  | { how: "spent"; cause: string }
  /** The whole run is ending. */
  | { how: "stopped"; cause: string };

/** When the limit lifts, if the message says that it was hit. The client also gives a time when it was not. */
export function resetTimeIn({ type, rate_limit_info }: JsonObject): number | undefined {
  const { status, resetsAt } = asObject(rate_limit_info);
  const isHit = type === "rate_limit_event" && status === "rejected";
  return isHit && Number(resetsAt) * 1000 || undefined;
}

/** Reads a `result` message. An API error arrives as a `success` that `is_error`. */
export function endingIn(result: JsonObject, until?: number): Ending {
  const text = asText(result.result);
  if (!result.is_error) return { how: "answered", text };
  const status = Number(result.api_error_status);
  const said = text || [result.errors].flat().join(" ") || asText(result.subtype);
  const cause = clip(oneLine(said), 300);
  if (result.subtype === "error_max_budget_usd") return { how: "spent", cause };
  if (status === 429) return { how: "limited", cause, until };
  if (status >= 500) return { how: "limited", cause };
  if (status === 413 || /prompt is too long/i.test(text)) return { how: "crashed", cause };
  return { how: status >= 400 || /\/login\b/.test(text) ? "refused" : "crashed", cause };
}

export const STOPPED: Ending = { how: "stopped", cause: "the run was stopped" };
