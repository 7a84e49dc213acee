// SessionStart: the open plans, what comes next and the latest memory, from the vault alone.
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { memoryBrief } from "../context/brief.ts";
import { commandFor } from "../plans/advice.ts";
import { openPlans } from "../plans/open_plans.ts";
import { readSession } from "../plans/session.ts";
import { headline, shownNext } from "../plans/status.ts";
import { despiteAsync } from "../vault/failure.ts";
import { load } from "../vault/lazy.ts";
import { clip } from "../vault/text.ts";
import type { Workspace } from "../vault/workspace.ts";
import { inKnownSession } from "../plans/scene.ts";
import { clientGone } from "./turns.ts";

const SHOWN_PLANS = 4;
const BRIEF_LENGTH = 4000;

export async function sessionStarted(workspace: Workspace, payload: Payload): Promise<Reply> {
  if (payload.source !== "compact") await inKnownSession(workspace, payload, clientGone);
  const attached = readSession(workspace, payload.session_id).plans;
  const { states, more } = await openPlans(workspace, attached, SHOWN_PLANS);
  const lines = states.map((state) => {
    const resume = attached.includes(state.plan.id)
      ? "This session is attached."
      : state.running
      ? "Another session is working on it. Leave it, unless the user says that session is gone; then run " +
        `\`${commandFor(state.plan, "plan:resume")}\`.`
      : `To carry on, run \`${commandFor(state.plan, "plan:resume")}\`.`;
    return clip(`- ${headline(state)}. ${resume} Next: ${shownNext(state)}`, 520);
  });
  const plans = [
    clip(`vaultgate: the vault is "${workspace.vault}".`, 300),
    clip(`Repos: ${workspace.repos.map(({ name }) => name).join(", ")}.`, 300),
    ...lines.length ? ["Open plans:", ...lines] : ["No plan is open."],
    ...more ? [`Up to ${more} more: \`vaultgate plan:status\`.`] : [],
  ].join("\n");
  const memory = await despiteAsync(
    workspace.env,
    "Cannot read memory.",
    () => memoryBrief(workspace, BRIEF_LENGTH - plans.length - 1),
  );
  if (payload.source === "compact") {
    const { journal } = await load<typeof import("../memory/journal.ts")>("memory/journal");
    await journal(workspace, { text: "The context was compacted." });
  }
  return { context: clip([plans, ...memory ?? []].join("\n"), BRIEF_LENGTH) };
}
