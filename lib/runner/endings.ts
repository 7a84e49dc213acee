// How a client's turn ended, as its stream of messages tells.
import { asObject, asText, type JsonObject } from "../base/json.ts";
import { clip, oneLine } from "../base/text.ts";

export interface Ending {
  how:
    | "answered"
    /** The API is limiting requests, or is down. */
    | "limited"
    /** A permanent failure, which is not worth retrying. */
    | "refused"
    /** A failure after which a fresh agent may do better. */
    | "crashed"
    /** It has used its share of the budget. */
    | "spent"
    /** The whole run is ending. */
    | "stopped";
  /** The answer, or else the cause. */
  text: string;
  /** When a limit lifts, in milliseconds since 1970, if the client said. */
  until?: number;
}

/** When the limit lifts, if the message says that it was hit. The client also gives a time when it was not. */
export function resetTimeIn({ type, rate_limit_info }: JsonObject): number | undefined {
  const { status, resetsAt } = asObject(rate_limit_info);
  const isHit = type === "rate_limit_event" && status === "rejected";
  return isHit && Number(resetsAt) * 1000 || undefined;
}

/** Reads a `result` message. An API error arrives as a `success` that `is_error`. */
export function endingIn(result: JsonObject, until?: number): Ending {
  const said = asText(result.result);
  if (!result.is_error) return { how: "answered", text: said };
  const status = Number(result.api_error_status);
  const text = clip(oneLine(said || [result.errors].flat().join(" ") || `${result.subtype}`), 300);
  if (result.subtype === "error_max_budget_usd") return { how: "spent", text };
  if (status === 429) return { how: "limited", text, until };
  if (status >= 500) return { how: "limited", text };
  if (status === 413 || /prompt is too long/i.test(said)) return { how: "crashed", text };
  return { how: status >= 400 || /\/login\b/.test(said) ? "refused" : "crashed", text };
}

export const STOPPED: Ending = { how: "stopped", text: "the run was stopped" };
