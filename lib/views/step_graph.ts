// Draws a plan's steps, and which waits for which, as a Mermaid flowchart.
import { clip } from "../base/text.ts";
import { stepNumber, stepSlug } from "../plans/notes/files.ts";
import type { Step } from "../plans/state/plan.ts";
import type { StepPhase } from "../plans/state/state.ts";

/** A longer chain runs down the page, where it has room. */
const IN_A_ROW = 4;
/** The text is dark on each fill, so that it is legible in both of Obsidian's themes. */
const COLOURS: Record<StepPhase, string> = {
  "pending": "fill:#eceff1,stroke:#90a4ae",
  "running": "fill:#bbdefb,stroke:#1976d2",
  "in-review": "fill:#fff3bf,stroke:#c79100",
  "changes-requested": "fill:#ffd8a8,stroke:#e8590c",
  "needs-human": "fill:#ffc9c9,stroke:#c92a2a",
  "approved": "fill:#c8e6c9,stroke:#2e7d32",
  "skipped": "fill:#ffffff,stroke:#b0bec5",
};

interface GraphStep {
  step: Pick<Step, "id" | "key" | "after">;
  phase: StepPhase;
}

/** Text for a Mermaid label. Whatever could be syntax becomes an entity. */
function label(text: string): string {
  return clip(text, 40).replace(/[^\p{L}\p{N} ,.-]/gu, (mark) => `#${mark.codePointAt(0)};`);
}

/** A step that waits for no other follows the plan's own review, whose phase is `planPhase`. */
export function stepGraph(planPhase: StepPhase, steps: GraphStep[]): string[] {
  const positions = new Map(steps.map(({ step }, at) => [step.key, at + 1]));
  const nodes = [
    { name: "plan", phase: planPhase, after: [] },
    ...steps.map(({ step, phase }) => {
      const after = step.after.flatMap((key) => positions.get(key) ?? []);
      const name = `${stepNumber(step.id)}. ${stepSlug(step.id)}`;
      return { name, phase, after: after.length ? after : [0] };
    }),
  ];
  // Each pass follows every arrow once more, so this ends even if the arrows form a loop.
  let far = nodes.map((_, at) => at);
  for (let pass = 0; pass <= IN_A_ROW; pass++) {
    far = [...new Set(far.flatMap((at) => nodes[at].after))];
  }
  const gap = far.length ? ": " : "<br>";
  const style = (phase: StepPhase): string => phase.replace("-", "_");
  return [
    "```mermaid",
    `flowchart ${far.length ? "TD" : "LR"}`,
    ...nodes.map(({ name, phase }, at) =>
      `  n${at}["${label(name)}${gap}${phase}"]:::${style(phase)}`
    ),
    ...nodes.flatMap(({ after }, at) => after.map((from) => `  n${from} --> n${at}`)),
    ...[...new Set(nodes.map(({ phase }) => phase))].map((phase) =>
      `  classDef ${style(phase)} ${COLOURS[phase]},color:#1a1a1a`
    ),
    "```",
  ];
}
