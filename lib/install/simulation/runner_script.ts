// A script for the agents that `plan:run` starts.
import { Failure } from "../../base/errors.ts";
import type { Move, ToolMove } from "./script.ts";

/** The same dispatches that an orchestrator would make. Each agent takes the first that is left for its role and note. A new plan's planner has no note. */
export function castOf(dispatches: ToolMove[]): (prompt: string) => { who: string; moves: Move[] } {
  const left = [...dispatches];
  return (prompt) => {
    const [, lead, path = ""] =
      /^(Your step|Review the .*?|This is the final .*?|Revise the plan .*?): (\/.*)$/m.exec(
        prompt,
      ) ?? [];
    const isPlanner = !lead || lead.startsWith("Revise");
    const who = isPlanner ? "planner" : lead === "Your step" ? "executor" : "reviewer";
    const at = left.findIndex(({ input }) => input.subagent_type === who && input.prompt === path);
    if (at < 0) throw new Failure(`The script has no ${who} left for "${path}".`);
    return { who, moves: [...left.splice(at, 1)[0].agent ?? []] };
  };
}
