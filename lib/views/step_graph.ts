// Draws a plan's steps, and which waits for which, as a Mermaid flowchart.
import { clip } from "../base/text.ts";
import { stepNumber, stepSlug } from "../plans/notes/files.ts";
import type { Step } from "../plans/state/plan.ts";
import type { StepPhase } from "../plans/state/state.ts";

/** A longer chain runs down the page, where it has room. */
const IN_A_ROW = 4;
/** Fill, then border. The text is dark on each, so it reads in both of Obsidian's themes. */
const COLOURS: Record<StepPhase, [string, string]> = {
  "pending": ["#eceff1", "#90a4ae"],
  "running": ["#bbdefb", "#1976d2"],
  "in-review": ["#fff3bf", "#c79100"],
  "changes-requested": ["#ffd8a8", "#e8590c"],
  "needs-human": ["#ffc9c9", "#c92a2a"],
  "approved": ["#c8e6c9", "#2e7d32"],
  "skipped": ["#ffffff", "#b0bec5"],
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
  const places = new Map(steps.map(({ step }, at) => [step.key, at + 1]));
  const nodes = [
    { name: "plan", phase: planPhase, after: [] },
    ...steps.map(({ step, phase }) => {
      const after = step.after.flatMap((key) => places.get(key) ?? []);
      const name = `${stepNumber(step.id)}. ${stepSlug(step.id)}`;
      return { name, phase, after: after.length ? after : [0] };
    }),
  ];
  // Each pass follows every arrow once more, so this ends even if the arrows form a loop.
  let far = nodes.map((_, at) => at);
  for (let pass = 0; pass <= IN_A_ROW; pass++) {
    far = [...new Set(far.flatMap((at) => nodes[at].after))];
  }
  const [direction, gap] = far.length ? ["TD", ": "] : ["LR", "<br>"];
  const style = (phase: StepPhase): string => phase.replace("-", "_");
  return [
    "```mermaid",
    `flowchart ${direction}`,
    ...nodes.map(({ name, phase }, at) =>
      `  n${at}["${label(name)}${gap}${phase}"]:::${style(phase)}`
    ),
    ...nodes.flatMap(({ after }, at) => after.map((from) => `  n${from} --> n${at}`)),
    ...[...new Set(nodes.map(({ phase }) => phase))].map((phase) => {
      const [fill, border] = COLOURS[phase];
      return `  classDef ${style(phase)} fill:${fill},stroke:${border},color:#1a1a1a`;
    }),
    "```",
  ];
}
