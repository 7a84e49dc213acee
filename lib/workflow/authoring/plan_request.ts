// The request that a new plan or a revision is to carry.
import { warnOnFailure } from "../../base/errors.ts";
import { maskCredentials } from "../../base/secrets.ts";
import { stemsOf } from "../../knowledge/search/terms.ts";
import { requestText } from "../../plans/notes/request.ts";
import { shortenMiddle } from "../../base/text.ts";
import { lastPrompts, markTaken, REQUEST_LENGTH } from "../../plans/store/prompt_log.ts";
import { runnerOf } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";

interface Request {
  /** The body of its section: masked, bounded and quoted. Empty when there is nothing to quote. */
  body: string;
  /** Call it once the plan is written, so that the next one does not take the same prompts. */
  markTaken(): Promise<void>;
}

interface Source {
  /** The value of `--request`, which stands in for the prompts. */
  given?: string;
  /** What a revision says. It quotes only the new prompts that share a word with that. */
  revision?: string;
  /** The session in which the plan was drawn up in plan mode, which may not be the caller's. */
  plannedIn?: string;
}

export function requestFor(
  workspace: Workspace,
  { given, revision, plannedIn }: Source,
): Request {
  const { env } = workspace;
  const sessions = [...new Set([plannedIn, env.session])].filter((id) => id !== undefined);
  const isRelevant = (prompt: string): boolean =>
    revision === undefined || !stemsOf(prompt).isDisjointFrom(stemsOf(revision));
  const read = (): string[] =>
    lastPrompts(workspace, sessions, { orLast: revision === undefined }).filter(isRelevant)
      .map((prompt) => maskCredentials(env, prompt));
  // A run's planner does not put its own words in place of the person's.
  const prompts = given === undefined || runnerOf(workspace)
    ? warnOnFailure(env, "Cannot read the user's prompts. Give --request.", read) ?? []
    : [shortenMiddle(maskCredentials(env, given).trim(), REQUEST_LENGTH)].filter(Boolean);
  const mark = (): Promise<void> => markTaken(workspace, sessions);
  return {
    body: requestText(prompts),
    markTaken: async () => await warnOnFailure(env, "Cannot mark the prompts as taken.", mark),
  };
}
