// The client's list of a session's tasks, which it keeps as a file for each.
import { claudeHome, type Environment } from "../base/environment.ts";
import { asText, tryObject } from "../base/json.ts";
import { entryNames, readText } from "../base/read.ts";
import type { Payload } from "./payload.ts";

/**
 * Whether the list holds an open task besides the one that is being completed. A list that is kept
 * elsewhere, as a team's is, shows none.
 */
export function hasOtherOpenTask(
  env: Environment,
  { session, id }: Payload<"TaskCompleted">,
): boolean {
  const folder = `${claudeHome(env)}/tasks/${session}`;
  return entryNames(folder).filter((name) => name.endsWith(".json")).some((name) => {
    const task = tryObject(readText(`${folder}/${name}`) ?? "");
    return task?.id !== id && ["pending", "in_progress"].includes(asText(task?.status));
  });
}
