// What the client's transcript of a session records.
import { MIB, readStart } from "../base/read.ts";

const READ_LIMIT = 256 * MIB;
/** The client writes its records a moment after the event that they describe. */
const WRITE_MS = 2000;

/** Polls for a record that the client is about to write, until it appears or time runs out. */
export async function onceWritten<T>(read: () => T | undefined): Promise<T | undefined> {
  for (const deadline = Date.now() + WRITE_MS;;) {
    const found = read();
    if (found !== undefined || Date.now() > deadline) return found;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/**
 * The session that a fork was copied from. No payload names it, but the copied lines do: `/branch`
 * marks each with `forkedFrom`, and a reply keeps the id of the session that asked for it. The same
 * words in a message have their quotes escaped, and do not match.
 */
export function parentSession(transcript: string, session: string): string | undefined {
  const marks = /"(?:forkedFrom":\{"sessionId|requestSessionId)":"([\w-]+)"/g;
  return [...(readStart(transcript, READ_LIMIT) ?? "").matchAll(marks)]
    .map(([, id]) => id).findLast((id) => id !== session);
}
