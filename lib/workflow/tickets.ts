// A ticket proves that the guard saw a call of a command that acts in the person's name. Inside
// Claude Code, such a command refuses to run without one.
import { digest } from "../base/digest.ts";
import { Refusal, unlessMissing } from "../base/errors.ts";
import { formatJson, isString, listOf, objectWith } from "../base/json.ts";
import { readState } from "../base/json_state.ts";
import { entryNames, statOf } from "../base/read.ts";
import { slugify } from "../base/slug.ts";
import { writeFile } from "../base/write.ts";
import { sessionFolder } from "../workspace/sessions.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Ticket {
  plan: string;
  commands: string[];
  /** The commands that the person is being asked to allow. */
  asked: string[];
  /** The shell line that holds the call. */
  line: string;
}

/** What the guard found that a call needs. */
export interface TicketRequest extends Omit<Ticket, "line"> {
  task: string;
  /** The lines that the person is shown if they are asked. */
  question: string[];
}

const isTicket = objectWith<Ticket>({
  plan: isString,
  commands: listOf(isString),
  asked: listOf(isString),
  line: isString,
});

function ticketsFolder(workspace: Workspace): string {
  return `${sessionFolder(workspace, workspace.env.session ?? "")}/tickets`;
}

/**
 * Writes a ticket for one call. No hook is told when the person declines a call, so a ticket that
 * needs their consent is locked with a key. The key is returned, for the guard to add to the
 * command that they are asked about.
 */
export async function issueTicket(
  workspace: Workspace,
  task: string,
  ticket: Ticket,
): Promise<string | undefined> {
  const key = crypto.randomUUID().replaceAll("-", "").slice(-12);
  const name = ticket.asked.length ? `asked-${await digest(key)}` : `free-${key}`;
  writeFile(`${ticketsFolder(workspace)}/${slugify(task)}-${name}`, formatJson(ticket));
  return ticket.asked.length ? key : undefined;
}

/** Uses up the ticket for a call of `task` with these commands, or refuses. */
export async function redeemTicket(
  workspace: Workspace,
  task: string,
  plan: string,
  commands: string[],
  key?: string,
): Promise<Ticket> {
  const folder = ticketsFolder(workspace);
  const prefix = `${slugify(task)}-${key ? `asked-${await digest(key)}` : "free-"}`;
  // The newest is tried first, since a shell line that failed before its call leaves a stale
  // ticket.
  const paths = entryNames(folder).filter((name) => name.startsWith(prefix))
    .map((name) => `${folder}/${name}`)
    .sort((a, b) => Number(statOf(b)?.mtime) - Number(statOf(a)?.mtime));
  for (const path of paths) {
    const ticket = readState(path, isTicket);
    if (ticket?.plan !== plan || !commands.every((each) => ticket.commands.includes(each))) {
      continue;
    }
    // If two calls race for one ticket, only one of them can remove it.
    if (unlessMissing(() => (Deno.removeSync(path), true))) return ticket;
  }
  throw new Refusal(
    `Cannot run ${task}: the guard did not see this call, or what it would do has changed since. ` +
      `Run \`vaultgate ${task}\` again as a shell command of its own, with no script, loop or variable.`,
  );
}
