import { assertEquals } from "@std/assert";
import { parseOrder } from "../../lib/actions/events.ts";

Deno.test("an event asks for a plan, a fix, an answer or nothing", () => {
  const issue = { number: 7 };
  const said = (
    body,
    about = issue,
  ) => ["issue_comment", { action: "created", issue: about, comment: { body } }];
  const ended = (name, conclusion, pull_requests = [{ number: 8 }]) => [name, {
    action: "completed",
    [name]: { conclusion, pull_requests },
  }];
  for (
    const [[name, event], wanted] of [
      [["issues", { action: "labeled", issue, label: { name: "Vaultgate" } }], "issue 7 me"],
      [["issues", { action: "labeled", issue, label: { name: "bug" } }]],
      [["issues", { action: "edited", issue, label: { name: "vaultgate" } }]],
      [said("/vaultgate answer By\r\nthe hour"), "issue 7 me By\r\nthe hour"],
      [said("/vaultgate continue\n"), "issue 7 me"],
      [said("/vaultgate answer Yes", { ...issue, pull_request: {} }), "pull 7 me Yes"],
      [said("/vaultgate retry"), "issue 7 me retry"],
      [said("/vaultgate approve")],
      [said("/vaultgate answer")],
      [said("/vaultgate is broken")],
      [said("> /vaultgate answer Quoted")],
      [["pull_request_review", { action: "submitted", pull_request: { number: 8 } }], "pull 8 me"],
      [ended("workflow_run", "failure"), "pull 8"],
      [ended("check_suite", "failure"), "pull 8"],
      [ended("workflow_run", "success")],
      [ended("workflow_run", "failure", [])],
      [["push", {}]],
    ]
  ) {
    const order = parseOrder(name, { ...event, sender: { login: "me" } });
    const words = order &&
      [order.kind, order.number, order.sender, order.answer, order.verb].filter(Boolean);
    assertEquals(words?.join(" "), wanted, JSON.stringify(event));
  }
});
