// Saves a critic's review with its receipt, or sends the critic back.
import { warnOnFailure } from "../base/errors.ts";
import { clip } from "../base/text.ts";
import { agentRecord, CRITIC } from "../claude/agents.ts";
import type { Payload } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changePanel } from "./receipts.ts";
import { parseReview, REVIEW_FORMAT, reviewLines } from "./review.ts";
import { saveReview } from "./review_files.ts";
import type { PanelSession } from "./session.ts";

const RETURNS = 2;
const REVIEW_LIMIT = 60_000;
const KEPT_ROWS = 20;

export async function fileReview(
  workspace: Workspace,
  session: PanelSession,
  payload: Payload<"SubagentStop">,
): Promise<Reply> {
  const agent = payload.agent.id;
  // Critics that start together are tied to dispatches by order, so prefer the client's own record.
  const started = agentRecord(payload, agent)?.toolUseId;
  const critic = session.critics.find((each) =>
    started ? each.id === started : each.agent === agent
  );
  if (!critic || critic.ended) return {};
  const text = clip(payload.message, REVIEW_LIMIT);
  const earlier = critic.earlier ?? [];
  const latest = parseReview(text);
  // An earlier FAIL stands when the last reply is malformed, or a new critic could pass the plan.
  const review = latest.verdict === "malformed"
    ? earlier.map(parseReview).findLast(({ verdict }) => verdict === "FAIL") ?? latest
    : latest;
  const returns = latest.fault && earlier.length < RETURNS;
  const counts = returns ? review.verdict === "FAIL" : review.verdict !== "malformed";
  const kept = latest.fault ? [...earlier, text].join("\n\n") : reviewLines(text).join("\n");
  const save = (): string =>
    saveReview(workspace, critic.slug, critic.round, counts ? "md" : "txt", `${kept}\n`);
  // A failure is recorded at once, so that the gate is shut while its critic fixes the form.
  await changePanel(workspace, critic.slug, ({ rounds }) => {
    const file = returns
      ? undefined
      : warnOnFailure(workspace.env, "Cannot save the critic's review.", save);
    const round = rounds.find(({ number, plan }) =>
      number === critic.round && plan === critic.hash
    );
    if (!round || !counts) return;
    const rows = {
      critical: review.critical.slice(0, KEPT_ROWS),
      warnings: review.warnings.slice(0, KEPT_ROWS),
    };
    const receipt = { ...review, ...rows, file: file ?? CRITIC, agent, angle: critic.angle };
    round.reviews = [...round.reviews.filter((each) => each.agent !== agent), receipt];
  });
  critic.earlier = returns ? [...earlier, text] : undefined;
  critic.ended = !returns;
  if (returns) {
    const again = `Give the whole review again, in this form:\n\n${REVIEW_FORMAT}`;
    return { refuse: `vaultgate: your review is malformed: ${latest.fault}. ${again}` };
  }
  if (counts) return {};
  return { notice: `vaultgate: a critic's review does not count, because ${review.fault}.` };
}
