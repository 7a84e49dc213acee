// SubagentStop: saves a critic's review, and its receipt. Writes the review folder and working state.
import { hook } from "../lib/claude/hook.ts";
import { fileReview } from "../lib/panel/filing.ts";
import { inKnownSession } from "../lib/plans/scene.ts";

await hook("SubagentStop", (payload, open) => inKnownSession(open(), payload, fileReview));
