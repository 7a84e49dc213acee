// `Board.md`: every plan at a glance, for reading in Obsidian.
import { warnOnFailure } from "../base/errors.ts";
import { withLock } from "../base/lock.ts";
import { findSecrets } from "../base/secrets.ts";
import { clip, inline, oneLine } from "../base/text.ts";
import { generatedPath, writeGenerated } from "../markdown/generated.ts";
import { cellText } from "../markdown/table.ts";
import { choicesFor, noteName, overrideFor } from "../plans/advice.ts";
import type { Depth } from "../plans/ended_plans.ts";
import { MASTER, planFolder, stepNumber, stepSlug } from "../plans/files.ts";
import { openPlans } from "../plans/open_plans.ts";
import { idsOf } from "../plans/plan.ts";
import { masterPhase, type PlanState, type StepPhase } from "../plans/state.ts";
import { isUnverified } from "../plans/unverified.ts";
import { type Workspace, writableVault } from "../workspace/workspace.ts";

const OPEN = 30;
const CLOSED = 10;
/** A longer plan runs down the page, where it has room. */
const IN_A_ROW = 6;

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

function link(plan: string, note: string, label: string): string {
  return `[[${planFolder(plan)}/${note}|${oneLine(label.replace(/[[\]|]/g, " "))}]]`;
}

/** Text for a Mermaid label. Whatever could be syntax becomes an entity. */
function label(text: string): string {
  return clip(text, 40).replace(/[^\p{L}\p{N} ,.-]/gu, (mark) => `#${mark.codePointAt(0)};`);
}

function diagram(state: PlanState): string[] {
  const nodes = [
    { name: "plan", phase: masterPhase(state) },
    ...state.steps.map(({ step, phase }) => ({
      name: `${stepNumber(step.id)}. ${stepSlug(step.id)}`,
      phase,
    })),
  ];
  const [direction, gap] = state.steps.length > IN_A_ROW ? ["TD", ": "] : ["LR", "<br>"];
  const style = (phase: StepPhase): string => phase.replace("-", "_");
  return [
    "```mermaid",
    `flowchart ${direction}`,
    ...nodes.map(({ name, phase }, at) =>
      `  ${at ? `n${at - 1} --> ` : ""}n${at}["${label(name)}${gap}${phase}"]:::${style(phase)}`
    ),
    ...[...new Set(nodes.map(({ phase }) => phase))].map((phase) => {
      const [fill, border] = COLOURS[phase];
      return `  classDef ${style(phase)} fill:${fill},stroke:${border},color:#1a1a1a`;
    }),
    "```",
  ];
}

/** What the plan waits for from the person, if anything. */
function need(state: PlanState): string | undefined {
  const { plan, next, blocker } = state;
  if (state.paused) return;
  if (next.do === "repair") return `is damaged. ${inline(next.problem)}`;
  if (next.do === "ask") {
    const note = link(plan.id, next.note.id, noteName(next.note));
    return `has used the rounds for ${note}. Type \`${choicesFor(plan, next.note)}\`.`;
  }
  if (blocker !== undefined) return `is blocked: ${inline(clip(blocker, 200))}`;
  if (!isUnverified(plan)) return;
  return `has written verdicts only. To count them, type \`${overrideFor(plan, "adopt")}\`.`;
}

function planLines(state: PlanState): string[] {
  const { plan, steps, left } = state;
  const rows = steps.map(({ step, phase, reviews: { rounds, limit } }) => {
    const [name, repos] = [link(plan.id, step.id, step.id), step.repos.join(", ")].map(cellText);
    return `| ${name} | ${repos} | ${phase} | ${rounds}/${limit} |`;
  });
  const table = ["| Step | Repos | State | Rounds |", "|---|---|---|---|", ...rows];
  const done = steps.length - left.length;
  return [
    "",
    `### ${link(plan.id, MASTER, plan.title)}`,
    "",
    `${inline(plan.id)}: **${state.phase}**${
      state.paused ? " (paused)" : ""
    }, ${done} of ${steps.length} done.` +
    (plan.dropped.length ? ` Dropped: ${inline(idsOf(plan.dropped).join(", "))}.` : ""),
    ...rows.length ? ["", ...table, "", ...diagram(state)] : [],
  ];
}

/** Rewrites the board. It only displays the plans, so a failure is a warning. */
export async function refreshBoard(workspace: Workspace, depth?: Depth): Promise<void> {
  await warnOnFailure(workspace.env, "Cannot update the board.", async () => {
    const vault = writableVault(workspace);
    await withLock(vault, async () => {
      const { states, more, ended } = await openPlans(workspace, [], OPEN, depth);
      const needs = states.flatMap((state) =>
        need(state) ? `- ${link(state.plan.id, MASTER, state.plan.id)} ${need(state)}` : []
      );
      const closed = ended.slice(0, CLOSED).map(({ id, how, at }) =>
        `- ${link(id, MASTER, id)}, ${how} ${at.slice(0, 10)}`
      );
      const older = `Up to ${more} older plans are open too. \`vaultgate plan:status\` shows them.`;
      const lines = [
        ...["## Needs you", "", ...needs.length ? needs : ["Nothing."]],
        ...["", "## Open plans", ...states.length ? states.flatMap(planLines) : ["", "None."]],
        ...more ? ["", older] : [],
        ...["", "## Recently closed", "", ...closed.length ? closed : ["None."]],
      ].map((line) => findSecrets(line).text);
      writeGenerated(vault, generatedPath(vault, "Board.md"), "Board", lines);
    }, 4);
  });
}
