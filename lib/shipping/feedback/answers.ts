// The answer to a finding: the commit that has its fix, or the executor's reason for leaving it.
import { clip, oneLine } from "../../base/text.ts";
import { noteHistory } from "../../ledger/history.ts";
import { lastReportIn } from "../../plans/notes/parts.ts";
import { type PlanState, stepStateOf } from "../../plans/state/state.ts";

const REASON_LENGTH = 1000;

/** The reason that a report gives for leaving the finding with that number. */
export function reasonIn(report: string, number: number): string | undefined {
  // A model often puts it after another label, or several on one line.
  const lines = report.replace(/(?<=[:.;][*_]{0,2}) (?=[*_]{0,2}Left (findings? )?#?\d)/gi, "\n")
    .matchAll(
      /^[-*+ ]{0,8}[*_]{0,2}Left (?:findings? )?([\d#, &-]+(?:and #?\d+)?)[*_]{0,2} ?[:：][*_]{0,2}(.*(?:\n {2,}\S.*)*)/gim,
    );
  const isNamed = (list: string): boolean =>
    list.matchAll(/(\d+)(?:-(\d+))?/g).some(([, from, to = from]) =>
      Number(from) <= number && number <= Number(to)
    );
  return oneLine([...lines].findLast(([, list]) => isNamed(list))?.[2] ?? "") || undefined;
}

/** The answer to the finding with that id, if an approved step has dealt with it. */
export function answerFor(state: PlanState, id: string, repos: string[]): string | undefined {
  const { history } = state.plan;
  const pass = history.feedback.findLast(({ findings }) => findings.some((each) => each.id === id));
  const done = pass && stepStateOf(state, pass.added.name);
  if (done?.phase !== "approved") return;
  const { key, parts } = done.step;
  const report = lastReportIn(parts, "log");
  const reason = reasonIn(report, pass!.findings.findIndex((each) => each.id === id) + 1);
  const commit = history.commits.find(({ repo, steps }) =>
    repos.includes(repo) && steps.includes(key)
  );
  const before = commit && noteHistory(history, key).dispatches[0]?.trees?.[commit.repo]?.head;
  if (!reason && commit && commit.commit !== before) return `Addressed in ${commit.commit}.`;
  // Only a reason was written to be published.
  if (reason) return `Left as it is: ${clip(reason, REASON_LENGTH)}`;
  return "This was worked on, and led to no change in this pull request.";
}
