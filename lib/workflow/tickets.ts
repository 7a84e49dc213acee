// The guard leaves a ticket for each call that it sees of a command which acts in the person's name.
// Inside the client, such a command does nothing without one.
import { digest } from "../base/digest.ts";
import { Refusal, unlessMissing } from "../base/errors.ts";
import { formatJson } from "../base/json.ts";
import { readState } from "../base/json_state.ts";
import { entryNames, statOf } from "../base/read.ts";
import { isString, listOf, objectWith } from "../base/shape.ts";
import { slugify } from "../base/slug.ts";
import { writeFile } from "../base/write.ts";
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
 * Leaves a ticket for one call. No hook hears that the person said no, so a ticket that waits on
 * their answer needs a key: this gives it, to be put in the line that they are asked about.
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
  // A line that ended before it got to its call has left an older ticket.
  const paths = entryNames(folder).filter((name) => name.startsWith(prefix))
    .map((name) => `${folder}/${name}`)
    .sort((a, b) => Number(statOf(b)?.mtime) - Number(statOf(a)?.mtime));
  for (const path of paths) {
    const ticket = readState(path, isTicket);
    if (ticket?.plan !== plan || !commands.every((each) => ticket.commands.includes(each))) {
      continue;
    }
    // Of two calls that reach for one ticket, only one can remove it.
    if (unlessMissing(() => (Deno.removeSync(path), true))) return ticket;
  }
  throw new Refusal(
    `Cannot run ${task}: the guard did not see this call, or what it would do has changed since. ` +
      `Run \`vaultgate ${task}\` again as a shell command of its own, with no script, loop or variable.`,
  );
}
