// Keeps `vaultgate check` from running what the person has not allowed. For each call that it sees,
// the guard leaves a ticket with the exact commands, and inside the client nothing runs without one.
import { digest } from "../base/digest.ts";
import { Refusal, unlessMissing } from "../base/errors.ts";
import { formatJson } from "../base/json.ts";
import { changeJson, readCache } from "../base/json_state.ts";
import { entryNames, statOf } from "../base/read.ts";
import { writeFile } from "../base/write.ts";
import { checksFolder } from "../evidence/outputs.ts";
import { sessionFolder } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Ticket {
  plan: string;
  commands: string[];
  /** Those of them that the person is being asked about. */
  asked: string[];
  /** The shell line that holds the call. */
  line: string;
}

function consentFile(workspace: Workspace): string {
  return `${checksFolder(workspace)}/consent/consent.json`;
}

export function hasConsent(workspace: Workspace, plan: string, command: string): boolean {
  return readCache<string[]>(consentFile(workspace))[plan]?.includes(command) ?? false;
}

/** For a command that the person has seen and let start. */
function recordConsent(
  workspace: Workspace,
  plan: string,
  commands: string[],
): Promise<void> {
  return changeJson(consentFile(workspace), readCache<string[]>, (plans) => {
    plans[plan] = [...new Set([...plans[plan] ?? [], ...commands])];
  });
}

function ticketsFolder(workspace: Workspace): string {
  return `${sessionFolder(workspace, workspace.env.session ?? "")}/tickets`;
}

/**
 * Leaves a ticket for one call. No hook hears that the person said no, so a ticket that waits on
 * their answer needs a key: this gives it, to be put in the line that they are asked about.
 */
export async function issueTicket(
  workspace: Workspace,
  ticket: Ticket,
): Promise<string | undefined> {
  const key = crypto.randomUUID().replaceAll("-", "").slice(-12);
  const name = ticket.asked.length ? `asked-${await digest(key)}` : `free-${key}`;
  writeFile(`${ticketsFolder(workspace)}/${name}`, formatJson(ticket));
  return ticket.asked.length ? key : undefined;
}

/** Uses up the ticket for these commands, or refuses. */
export async function redeemTicket(
  workspace: Workspace,
  plan: string,
  commands: string[],
  key?: string,
): Promise<Ticket> {
  const folder = ticketsFolder(workspace);
  const prefix = key ? `asked-${await digest(key)}` : "free-";
  // A line that ended before it got to its call has left an older ticket.
  const paths = entryNames(folder).filter((name) => name.startsWith(prefix))
    .map((name) => `${folder}/${name}`)
    .sort((a, b) => Number(statOf(b)?.mtime) - Number(statOf(a)?.mtime));
  for (const path of paths) {
    const ticket = readCache(path) as unknown as Ticket;
    if (ticket.plan !== plan || !commands.every((each) => ticket.commands.includes(each))) continue;
    // Of two calls that reach for one ticket, only one can remove it.
    if (!unlessMissing(() => (Deno.removeSync(path), true))) continue;
    const agreed = ticket.asked.filter((each) => commands.includes(each));
    if (agreed.length) await recordConsent(workspace, plan, agreed);
    return ticket;
  }
  throw new Refusal(
    "Cannot run the check: the guard did not see this call, or the check has changed since it did. " +
      "Run `vaultgate check` again as a shell command of its own, with no script, loop or variable.",
  );
}
