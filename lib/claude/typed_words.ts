// Tells what a person typed from what the client sends as a prompt, or puts in front of one.

import { asObject, asText, objectsIn, tryObject } from "../base/json.ts";
import { MIB, readStart } from "../base/read.ts";

/** What an editor or the client puts before the person's words. */
const PREAMBLE = /^(?:\s*<(system-reminder|ide_[a-z_]{1,30})>[^]*?<\/\1>)+/;
const TAGGED =
  /^<(?:[a-z-]{1,30}-(?:notification|message|reminder)|(?:local-)?command-[a-z]+|bash-[a-z]+|channel|tick)[\s>]/;
const SENT_BY_CLIENT =
  /^(?:Implement the following plan:\n|This session is being continued from a previous|Stop hook feedback:|\[Request interrupted|<<autonomous-loop)/;
/** Matches commands that say nothing about the work: vaultgate's, and any without arguments. */
const COMMAND = /^\/(?:[\w:-]+$|(?:vaultgate[\w:-]*|close-out|task-done|wiki-update|ingest)\s)/;

/** The person's own words in a prompt. Empty if it has none. */
export function typedWords(prompt: string): string {
  const text = prompt.replace(PREAMBLE, "").trim();
  return [TAGGED, SENT_BY_CLIENT, COMMAND].some((shape) => shape.test(text)) ? "" : text;
}

/** The prompts that the agent scheduled for itself. Only its transcript tells them from a person's. */
export function scheduledPrompts(transcript: string): string[] {
  return (readStart(transcript, 256 * MIB) ?? "").split("\n")
    .filter((line) => /"name":"(?:CronCreate|ScheduleWakeup)"/.test(line))
    .flatMap((line) => objectsIn(asObject(tryObject(line)?.message).content))
    .filter(({ name }) => name === "CronCreate" || name === "ScheduleWakeup")
    .map(({ input }) => asText(asObject(input).prompt).trim());
}
