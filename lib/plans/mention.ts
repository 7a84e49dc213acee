// Which plan note an orchestrator's prompt is about.
import { Refusal } from "../base/errors.ts";
import { mentions, NAME_CHARACTER } from "../base/names.ts";
import { listFolder } from "../base/read.ts";
import { fold } from "../base/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { listPlans, MASTER, noteKey, planFolder, PLANS } from "./files.ts";

export interface Mention {
  plan: string;
  /** The note's key. */
  note: string;
}

const NOTE_NAME = new RegExp(
  `(?<![\\w-])(?:step-\\d+-${NAME_CHARACTER.source}+|${MASTER})`,
  "g",
);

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

function notesOf(workspace: Workspace, plan: string): Mention[] {
  return listFolder(`${workspace.vault}/${planFolder(plan)}`).flatMap(({ name }) =>
    noteKey(name) ?? []
  ).map((note) => ({ plan, note }));
}

/** The one step among the mentions, else the one master plan. */
function single(found: Mention[]): Mention | undefined {
  // The path of a sync conflict copy starts with the path of the note that it copies.
  const whole = found.filter((a) => !found.some((b) => b.note.startsWith(`${a.note} `)));
  const steps = whole.filter(({ note }) => note !== MASTER);
  const chosen = steps.length ? steps : whole;
  if (chosen.length <= 1) return chosen[0];
  const names = chosen.slice(0, 3).map(({ plan, note }) => `${planFolder(plan)}/${note}.md`);
  throw new Refusal(`The prompt names several notes (${names.join(", ")}). Pass only one path.`);
}

/** The note that a prompt names: by its path, else by its name within the plans that it could mean. */
export function mentionedNote(
  workspace: Workspace,
  prompt: string,
  attached: string[],
): Mention | undefined {
  const text = fold(prompt);
  const names = [...new Set(text.match(NOTE_NAME))];
  const plans = mentionedPlans(workspace, text);
  const candidates = (ids: string[]): Mention[] =>
    ids.flatMap((plan) => {
      const written = notesOf(workspace, plan);
      const unwritten = names.filter((name) => !written.some(({ note }) => note === name));
      return [...written, ...ids === plans ? unwritten.map((note) => ({ plan, note })) : []];
    });
  const byPath = single(
    candidates(plans).filter(({ plan, note }) =>
      mentions(text, fold(`${planFolder(plan)}/${note}`))
    ),
  );
  if (byPath) return byPath;
  const unknown = text.includes(`/${PLANS}/`) && NOTE_PATH.exec(text)?.[0];
  if (unknown) {
    throw new Refusal(
      `"${unknown}" is not in a plan of the vault "${workspace.vault}". Check the path.`,
    );
  }
  const scope = plans.length
    ? plans
    : attached.length || !names.length
    ? attached
    : listPlans(workspace);
  const byName = single(candidates(scope).filter(({ note }) => mentions(text, note)));
  if (byName || !plans.length) return byName;
  throw new Refusal(
    `The prompt names the plan ${plans[0]} but none of its notes. Pass the note's path.`,
  );
}
