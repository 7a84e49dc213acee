// Commit messages and the pull request's title, in the style that executors saw in the repo's log.
import { clip, fold, oneLine } from "../base/text.ts";
import { isFeedbackStep, noteHistory } from "../ledger/history.ts";
import { textOf, titleOf, withoutComments } from "../markdown/sections.ts";
import { stepNumber, stepSlug } from "../plans/notes/files.ts";
import { statedDoneWhen } from "../plans/notes/step_fields.ts";
import type { Plan, Step } from "../plans/state/plan.ts";
import { publicMessage } from "./public_text.ts";

const WIDTH = 72;
/** The opening of a Conventional Commit, as in `fix(api): `. */
const TYPE = /^[a-z]+(\([^()]*\))?!?: /;

export function stepTitle({ note, id }: Step): string {
  const title = titleOf(note);
  return oneLine(title && title !== id ? title : stepSlug(id).replaceAll("-", " "));
}

export function goalOf({ master, title }: Plan): string {
  const lines = master.parts.find(({ heading }) => fold(heading) === "goal")?.lines ?? [];
  return textOf(withoutComments(lines)).replace(/^> ?/gm, "") || title;
}

/** The subject that the step's last executor to give one gave. */
export function subjectOf({ history }: Plan, { key }: Step): string | undefined {
  return noteHistory(history, key).ends.flatMap((end) => end.kind === "report" && end.subject || [])
    .at(-1);
}

/** Breaks long lines at spaces, since commit linters limit their length. */
function wrap(text: string): string {
  return text.replace(new RegExp(`(?![^\\n]{0,${WIDTH}}$)([^\\n]{1,${WIDTH}}) `, "gm"), "$1\n");
}

function formatMessage(subject: string, paragraphs: (string | undefined)[]): string {
  return `${[subject, ...paragraphs.flatMap((each) => each ? wrap(each) : [])].join("\n\n")}\n`;
}

/** The plan's title. It gets the type of its first commit if the repo writes Conventional Commits. */
export function pullRequestTitle(plan: Plan): string {
  const title = oneLine(publicMessage(plan.title));
  const subject = plan.steps.map((step) => subjectOf(plan, step)).find(Boolean);
  const type = !TYPE.test(title) && TYPE.exec(publicMessage(subject ?? ""))?.[0];
  if (!type) return clip(title, 200);
  // Linters want no capital there. A name such as `PickType` keeps its own, as code.
  const rest = /^\p{Lu}\p{Ll}+\p{Lu}/u.test(title)
    ? title.replace(/^\w+/, "`$&`")
    : title.replace(/^\p{Lu}(?!\p{Lu})/u, (letter) => letter.toLowerCase());
  return clip(type + rest, 200);
}

export function stepMessage(plan: Plan, step: Step): string {
  if (isFeedbackStep(plan.history, step.key)) {
    return formatMessage(subjectOf(plan, step) ?? "Address the pull request's findings", []);
  }
  const title = clip(stepTitle(step).replace(/^./, (letter) => letter.toUpperCase()), WIDTH);
  const done = statedDoneWhen(step.planned);
  return formatMessage(subjectOf(plan, step) ?? title, [
    done && `Done when: ${clip(done, 600)}`,
    `Step ${stepNumber(step.key)} of ${plan.id}.`,
  ]);
}

/** The message of a commit that has all of a plan's uncommitted work in some repos. */
export function planMessage(plan: Plan, steps: Step[], repos: string[]): string {
  const own = steps.filter((step) => step.repos.some((repo) => repos.includes(repo)));
  const subject = own.length === 1 && subjectOf(plan, own[0]) ||
    clip(pullRequestTitle(plan), WIDTH);
  const goal = goalOf(plan);
  return formatMessage(subject, [
    goal === plan.title ? undefined : clip(goal, 2000),
    own.length > 1 ? own.map((step) => `- ${stepTitle(step)}`).join("\n") : undefined,
    `Plan: ${plan.id}`,
  ]);
}
