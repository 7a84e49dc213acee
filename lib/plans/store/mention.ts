// Which plan note an orchestrator's prompt is about.
import { Refusal } from "../../base/errors.ts";
import { mentions, NAME_CHARACTER } from "../../base/names.ts";
import { entryNames } from "../../base/read.ts";
import { fold } from "../../base/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { listPlans, MASTER, noteKey, planFolder, PLANS } from "../notes/files.ts";
import { isOpen, type PlanState } from "../state/state.ts";
import { loadState } from "./load.ts";

export interface Mention {
  plan: string;
  /** The note's key. */
  note: string;
}

const NOTE_NAME = new RegExp(`(?<![\\w-])(?:step-\\d+-${NAME_CHARACTER.source}+|${MASTER})`, "g");

const NOTE_PATH = new RegExp(
  `[^\\s"'\`]{0,200}/${PLANS}/[^\\s"'\`/]+/(?:step-\\d|${MASTER})[^\\s"'\`]*`,
);

/** The plans whose id or folder is in folded `text`. */
export function mentionedPlans(workspace: Workspace, text: string): string[] {
  if (!text.includes("/")) return [];
  return listPlans(workspace, (feature) => text.includes(`${fold(feature)}/`)).filter((id) =>
    mentions(text, fold(id)) || mentions(text, fold(planFolder(id)))
  );
}

/** Whether no agent has work left on a note. `known` holds plans that need not be read again. */
export async function isFinished(
  workspace: Workspace,
  { plan, note }: Mention,
  known: PlanState[],
): Promise<boolean> {
  const state = known.find((each) => each.plan.id === plan) ?? await loadState(workspace, plan);
  if (!isOpen(state)) return true;
  // The master plan is reviewed before the steps, and may be again after them.
  if (note === MASTER) return state.master.approved && state.left.length > 0;
  return state.steps.some((each) => each.step.key === note && !state.left.includes(each));
}

/**
 * Chooses the only step that is mentioned, or else the only master plan. Finished notes are ignored
 * if an unfinished one is mentioned too.
 */
async function chooseMention(
  workspace: Workspace,
  found: Mention[],
  known: PlanState[],
): Promise<Mention | undefined> {
  // The path of a sync conflict copy starts with the path of the note that it copies.
  const whole = found.filter((a) => !found.some((b) => b.note.startsWith(`${a.note} `)));
  if (whole.length <= 1) return whole[0];
  const finished = await Promise.all(whole.map((each) => isFinished(workspace, each, known)));
  const meant = finished.every(Boolean) ? whole : whole.filter((_, at) => !finished[at]);
  const steps = meant.filter(({ note }) => note !== MASTER);
  const chosen = steps.length ? steps : meant;
  if (chosen.length <= 1) return chosen[0];
  const names = chosen.slice(0, 3).map(({ plan, note }) => `${planFolder(plan)}/${note}.md`);
  throw new Refusal(`The prompt names several notes (${names.join(", ")}). Pass only one path.`);
}

/**
 * Finds the note that a prompt names, first by its path and then by its name. `known` holds the
 * attached plans.
 */
export async function mentionedNote(
  workspace: Workspace,
  prompt: string,
  known: PlanState[],
): Promise<Mention | undefined> {
  const attached = known.map(({ plan }) => plan.id);
  const text = fold(prompt);
  const names = [...new Set(text.match(NOTE_NAME))];
  const plans = mentionedPlans(workspace, text);
  const notesOf = (plan: string, unwritten: string[]): Mention[] => {
    const files = entryNames(`${workspace.vault}/${planFolder(plan)}`);
    const written = files.flatMap((file) => noteKey(file) ?? []);
    const keys = [...written, ...unwritten.filter((name) => !written.includes(name))];
    return keys.map((note) => ({ plan, note }));
  };
  // In a plan that the prompt names, a note counts even if it is not written yet.
  const inNamedPlans = plans.flatMap((plan) => notesOf(plan, names));
  const hasPath = ({ plan, note }: Mention): boolean =>
    mentions(text, fold(`${planFolder(plan)}/${note}`));
  const byPath = await chooseMention(workspace, inNamedPlans.filter(hasPath), known);
  if (byPath) return byPath;
  const unknown = text.includes(`/${PLANS}/`) && NOTE_PATH.exec(text)?.[0];
  if (unknown) {
    throw new Refusal(
      `"${unknown}" is not in a plan of the vault "${workspace.vault}". Check the path.`,
    );
  }
  const others = (): string[] => attached.length || !names.length ? attached : listPlans(workspace);
  const candidates = plans.length ? inNamedPlans : others().flatMap((plan) => notesOf(plan, []));
  const named = candidates.filter(({ note }) => mentions(text, note));
  const byName = await chooseMention(workspace, named, known);
  if (byName || !plans.length) return byName;
  throw new Refusal(
    `The prompt names the plan ${plans[0]} but none of its notes. Pass the note's path.`,
  );
}
