// What an event on GitHub asks the `run` action to do.
import { asObject, asText, type JsonObject, objectsIn } from "../base/json.ts";
import { fold } from "../base/text.ts";
import type { Issue } from "../shipping/github.ts";

const LABEL = "vaultgate";
const COMMAND = /^\s*\/vaultgate(?:\s+(?:answer\s+(\S[^]*)|(continue|retry|abandon)\s*))?$/;

export type Order = {
  /** The issue or the pull request that it concerns, and that gets any comment. */
  number: number;
  /** Who must have write access. A failed check is nobody's word. */
  sender?: string;
  answer?: string;
  verb?: "retry" | "abandon";
} & ({ kind: "issue"; issue: Issue } | { kind: "pull"; isReview?: boolean });

export function parseOrder(name: string, event: JsonObject): Order | undefined {
  const sender = asText(asObject(event.sender).login);
  const { number, title, body, html_url, pull_request } = asObject(event.issue);
  // The issue is taken as it was at the event, since its author can edit it afterwards.
  const issue = { title: asText(title), body: asText(body), url: asText(html_url) };
  const about: Order = pull_request
    ? { kind: "pull", number: Number(number), sender }
    : { kind: "issue", number: Number(number), sender, issue };
  switch (`${name} ${event.action}`) {
    case "issues labeled":
      return fold(asText(asObject(event.label).name)) === LABEL ? about : undefined;
    case "issue_comment created": {
      const command = COMMAND.exec(asText(asObject(event.comment).body));
      const verb = (["retry", "abandon"] as const).find((each) => each === command?.[2]);
      return command ? { ...about, answer: command[1], verb } : undefined;
    }
    case "pull_request_review submitted":
      return {
        kind: "pull",
        number: Number(asObject(event.pull_request).number),
        sender,
        isReview: true,
      };
    case "workflow_run completed":
    case "check_suite completed": {
      const { conclusion, pull_requests } = asObject(event[name]);
      const [pull] = objectsIn(pull_requests);
      const hasFailed = conclusion === "failure" || conclusion === "timed_out";
      return pull && hasFailed ? { kind: "pull", number: Number(pull.number) } : undefined;
    }
  }
}
