// SubagentStop: saves a critic's review with its receipt, or sends the critic back.
import { agentRecord, CRITIC } from "../claude/agents.ts";
import type { Reply } from "../claude/reply.ts";
import type { Scene } from "../plans/scene.ts";
import { despite } from "../vault/failure.ts";
import { clip } from "../vault/text.ts";
import { changePanel } from "./receipts.ts";
import { parseReview, REVIEW_FORMAT, reviewLines } from "./review.ts";
import { saveReview } from "./review_files.ts";

const RETURNS = 2;
const REVIEW_LIMIT = 200_000;

export async function fileReview({ workspace, session, payload }: Scene): Promise<Reply> {
  const { agent_id: agent, model } = payload;
  // Critics that start together are tied to their dispatches in order. The client's record knows better.
  const started = agentRecord(payload, agent)?.toolUseId;
  const critic = session.critics.find((each) =>
    started ? each.id === started : each.agent === agent
  );
  if (!critic || critic.ended) return {};
  const text = clip(payload.last_assistant_message, REVIEW_LIMIT);
  const review = parseReview(text);
  if (review.fault && (critic.returns ?? 0) < RETURNS) {
    critic.returns = (critic.returns ?? 0) + 1;
    if (review.verdict === "FAIL") critic.failed = review.critical;
    return {
      refuse:
        `vaultgate: your review is malformed: ${review.fault}. Give the whole review again, in this form:\n\n${REVIEW_FORMAT}`,
    };
  }
  // A critic that never manages the form is not replaced by a kinder one if it found the plan wanting.
  if (review.verdict === "malformed" && critic.failed) {
    Object.assign(review, { verdict: "FAIL", critical: critic.failed });
  }
  const counts = review.verdict !== "malformed";
  await changePanel(workspace, critic.slug, ({ rounds }) => {
    const file = despite(
      workspace.env,
      "Cannot save the critic's review.",
      () =>
        saveReview(
          workspace,
          critic.slug,
          critic.round,
          [CRITIC, counts ? "md" : "txt"],
          `${reviewLines(text).join("\n")}\n`,
        ),
    );
    const round = rounds.find(({ number, plan }) =>
      number === critic.round && plan === critic.hash
    );
    const rows = { critical: review.critical.slice(0, 20), warnings: review.warnings.slice(0, 20) };
    if (counts) {
      round?.reviews.push({
        ...review,
        ...rows,
        file: file ?? CRITIC,
        agent,
        model,
        angle: critic.angle,
      });
    }
  });
  critic.ended = true;
  return counts
    ? {}
    : { notice: `vaultgate: a critic's review does not count, because ${review.fault}.` };
}
