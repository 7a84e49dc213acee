// Keeps the person's latest prompts until a new plan or a revision quotes them as its request. They
// are stored outside the session's folder, which is deleted when a session ends without a plan.
import { isObject, listOf, objectWith } from "../../base/json.ts";
import { changeJson, readState } from "../../base/json_state.ts";
import { entryNames, statOf } from "../../base/read.ts";
import { findSecrets } from "../../base/secrets.ts";
import { remove } from "../../base/write.ts";
import { parentSession } from "../../claude/transcript.ts";
import { scheduledPrompts } from "../../claude/typed_words.ts";
import { safeName } from "../../workspace/sessions.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { shortenMiddle } from "../../base/text.ts";

const KEPT_PROMPTS = 12;
/** As long as the client keeps a session by default. */
const KEPT_DAYS = 30;
/** The most characters that one plan or revision quotes. */
export const REQUEST_LENGTH = 3600;

interface Prompt {
  text: string;
  at: number;
  /** When a plan or a revision quoted it. */
  taken?: number;
}

interface PromptLog {
  prompts: Prompt[];
  transcript?: string;
  /** Whether the prompts of the session that it was forked from, if any, have been copied here. */
  isWhole?: true;
}

function logFile({ state }: Workspace, session: string): string {
  return `${state}/prompts/${safeName(session)}.json`;
}

function readLog(path: string): PromptLog {
  return readState(path, objectWith<PromptLog>({ prompts: listOf(isObject) })) ?? { prompts: [] };
}

function forgetOldSessions({ state, env }: Workspace): void {
  const oldest = env.now().getTime() - KEPT_DAYS * 86_400_000;
  for (const path of entryNames(`${state}/prompts`).map((name) => `${state}/prompts/${name}`)) {
    if (Number(statOf(path)?.mtime ?? oldest) < oldest) remove(path);
  }
}

/**
 * Records a prompt. The first is recorded even if `typed` is empty, since its time shows when a
 * forked session left its parent.
 */
export function recordPrompt(
  workspace: Workspace,
  { session, transcript }: { session: string; transcript: string },
  typed: string,
): Promise<void> {
  // Masked before it is cut, since half a key is no longer recognized.
  const text = shortenMiddle(findSecrets(typed).text, REQUEST_LENGTH);
  return changeJson(logFile(workspace, session), readLog, (log) => {
    if (!log.prompts.length) {
      forgetOldSessions(workspace);
      log.transcript = transcript;
    }
    if (!text && log.prompts.length) return;
    // A repeat replaces the earlier one, so that "go on" does not push the request out.
    const others = log.prompts.filter((each) => each.text !== text);
    log.prompts = [...others, { text, at: workspace.env.now().getTime() }].slice(-KEPT_PROMPTS);
  });
}

/** A session's prompts, after those that its parent had when it was forked. */
function promptsOf(workspace: Workspace, session: string, forks: string[] = []): Prompt[] {
  const { prompts: all, transcript, isWhole } = readLog(logFile(workspace, session));
  const scheduled = transcript ? scheduledPrompts(transcript) : [];
  const prompts = all.filter(({ text }) => !scheduled.includes(text));
  const parent = transcript && !isWhole && parentSession(transcript, session);
  if (!parent || forks.includes(parent)) return prompts;
  const inherited = promptsOf(workspace, parent, [...forks, session]);
  return [...inherited.filter(({ at }) => at <= all[0].at), ...prompts].slice(-KEPT_PROMPTS);
}

/**
 * Shortens the texts to `REQUEST_LENGTH` in total. The longest are cut first, so that a pasted log
 * does not crowd out the rest.
 */
function shortenToFit(texts: string[]): string[] {
  let room = REQUEST_LENGTH;
  let most = room;
  for (const [at, length] of texts.map(({ length }) => length).sort((a, b) => a - b).entries()) {
    most = Math.floor(room / (texts.length - at));
    if (length > most) break;
    room -= length;
  }
  return texts.map((text) => shortenMiddle(text, most));
}

/**
 * Returns the prompts that no plan has quoted. If there are none, `orLast` returns those that were
 * quoted last.
 */
export function lastPrompts(
  workspace: Workspace,
  sessions: string[],
  { orLast }: { orLast: boolean },
): string[] {
  const prompts = sessions.flatMap((session) => promptsOf(workspace, session))
    .filter(({ text }) => text).sort((a, b) => a.at - b.at);
  const fresh = prompts.filter(({ taken }) => !taken);
  const latest = Math.max(...prompts.map(({ taken }) => taken ?? 0));
  const chosen = fresh.length || !orLast ? fresh : prompts.filter(({ taken }) => taken === latest);
  return shortenToFit([...new Set(chosen.map(({ text }) => text))].slice(-KEPT_PROMPTS));
}

export async function markTaken(workspace: Workspace, sessions: string[]): Promise<void> {
  const taken = workspace.env.now().getTime();
  for (const session of sessions.filter((each) => statOf(logFile(workspace, each)))) {
    await changeJson(logFile(workspace, session), readLog, (log) => {
      log.prompts = promptsOf(workspace, session).map((each) => ({ taken, ...each }));
      log.isWhole = true;
    });
  }
}
