// What a hook answers, in the forms that the client obeys.
import type { JsonObject } from "../base/json.ts";

/** An empty reply lets the client carry on. */
export interface Reply {
  /** Stops the action, and tells the agent why. */
  refuse?: string;
  /** Has the client ask the person before a tool call, with this text. */
  ask?: string;
  /** Replaces a tool call's input. */
  input?: JsonObject;
  /** Added to the agent's context. */
  context?: string;
  /** Shown to the person, whatever the model says. */
  notice?: string;
}

/**
 * The JSON to print. Refusals are JSON and never a bare exit code, because on Stop, SubagentStop
 * and TaskCompleted the client ignores exit 2 when stderr mentions a missing file.
 */
export function encodeReply(event: string, { refuse, ask, input, context, notice }: Reply): string {
  const denies = refuse && event === "PreToolUse";
  const specific = {
    ...input && { updatedInput: input },
    ...context && { additionalContext: context },
    ...ask && { permissionDecision: "ask", permissionDecisionReason: ask },
    ...denies && { permissionDecision: "deny", permissionDecisionReason: refuse },
  };
  const output: JsonObject = {
    ...notice && { systemMessage: notice },
    ...refuse && !denies && { decision: "block", reason: refuse },
  };
  if (Object.keys(specific).length) {
    output.hookSpecificOutput = { hookEventName: event, ...specific };
  }
  return Object.keys(output).length ? JSON.stringify(output) : "";
}

/**
 * The answer of a hook that could not do its job. A gate refuses. Stop and SubagentStop would loop,
 * so they tell the person; an agent's unfiled report leaves its gate shut anyway.
 */
export function failureReply(event: string, cause: string, lead = ""): Reply {
  const fix = "run `vaultgate doctor`";
  switch (event) {
    case "PreToolUse":
    case "TaskCompleted":
    case "ConfigChange":
    case "UserPromptExpansion":
      return {
        refuse: `${lead}vaultgate cannot decide, so it refuses. ${cause} Have the user ${fix}.`,
      };
    case "Stop":
      return { notice: `vaultgate could not check for unfinished plans. ${cause} Please ${fix}.` };
    case "SubagentStop":
      return { notice: `vaultgate could not file an agent's report. ${cause} Please ${fix}.` };
    default:
      return { notice: `vaultgate: ${event} failed. ${cause} Run \`vaultgate doctor\`.` };
  }
}
