// A plan's state with the panel, as docs/panel.md gives it.
import { panelState } from "../../lib/panel/state.ts";
import { assertFields } from "../support/fields.ts";

const VERDICTS = { P: "PASS", F: "FAIL", m: "malformed" };

/** Rounds from a text such as "old PPF, now PP": the plan's hash, and a letter for each review. */
function roundsOf(text) {
  return text.split(", ").filter(Boolean).map((round, at) => {
    const [plan, letters = ""] = round.split(" ");
    return {
      number: at + 1,
      plan,
      reviews: [...letters].map((each) => ({ verdict: VERDICTS[each] })),
    };
  });
}

const THREE_FAILED = "a F, b F, now F";
const RETRIED = { retries: 1, retried: 3 };
const waived = (plan) => ({ waiver: { plan, reason: "urgent" } });

// The plan's hash is "now".
const STATES = [
  ["a plan with no round is unreviewed", "", { is: "unreviewed", edited: false }],
  ["a round with no reviews is short of three", "now", { is: "short", missing: 3 }],
  ["two passes are short of one", "now PP", { is: "short", missing: 1 }],
  ["three passes pass", "now PPP", { is: "passed", round: 1 }],
  ["the config sets how many passes are needed", "now P", { is: "passed" }, {
    rules: { reviews: 1 },
  }],
  ["one failure fails a round", "now PFP", { is: "failed", round: 1 }],
  ["a failure needs no further reviews", "now F", { is: "failed" }],
  ["more passes do not outvote a failure", "now FPPP", { is: "failed" }],
  ["a malformed review is no pass", "now PPm", { is: "malformed" }],
  ["a failure comes before a malformed review", "now mF", { is: "failed" }],
  ["a passed plan that is edited needs a new round", "old PPP", { is: "unreviewed", edited: true }],
  ["a failed plan that is edited needs a new round", "old F", { is: "unreviewed", edited: true }],
  ["passes do not add up across rounds", "old PP, now P", { is: "short", missing: 2 }],
  ["only the latest round can pass", "now PPP, other P", { is: "unreviewed" }],
  ["a failed plan that is changed back is still failed", "now F, other PPP", {
    is: "failed",
    round: 1,
  }],
  ["a failed plan does not pass unchanged in a new round", "now F, now PPP", {
    is: "failed",
    round: 1,
  }],
  ["a plan that failed in another file is failed", "", { is: "failed" }, { elsewhere: "now F" }],
  ["another plan's failures count for nothing", "now PPP", { is: "passed" }, {
    elsewhere: "a F, b F, c F",
  }],
  ["two failed rounds leave a third", "a F, b F", { is: "unreviewed" }],
  ["the third round may pass", "a F, b F, now PPP", { is: "passed", round: 3 }],
  ["three failed rounds leave the choice to the person", THREE_FAILED, {
    is: "capped",
    failures: 3,
    round: 3,
  }],
  ["an edit buys no fourth round", "a F, b F, c F", { is: "capped" }],
  ["rounds that did not fail are not counted", "a PPP, b P, c m, now F", { is: "failed" }],
  ["the config sets how many rounds may fail", "now F", { is: "capped" }, { rules: { rounds: 1 } }],
  [
    "a waiver passes a capped plan",
    THREE_FAILED,
    { is: "waived", reason: "urgent" },
    waived("now"),
  ],
  ["a waiver passes an unreviewed plan", "", { is: "waived" }, waived("now")],
  ["an edit needs a new waiver", THREE_FAILED, { is: "capped" }, waived("old")],
  [
    "a retry allows a round on the same text",
    THREE_FAILED,
    { is: "unreviewed", edited: false },
    RETRIED,
  ],
  ["that round may pass", `${THREE_FAILED}, now PPP`, { is: "passed", round: 4 }, RETRIED],
  [
    "a retry allows only one round",
    `${THREE_FAILED}, now F`,
    { is: "capped", failures: 4 },
    RETRIED,
  ],
  ["a retry sets aside a failure in another file", "", { is: "unreviewed" }, {
    retried: 0,
    elsewhere: "now F",
  }],
  ["a file's next plan owes nothing to the one that was accepted", "a F, b F, c F", {
    is: "unreviewed",
    edited: false,
  }, { settled: 3 }],
  ["a file's next plan has its own count", "a F, b F, c PPP, now F", { is: "failed", round: 4 }, {
    settled: 3,
  }],
];

for (const [name, rounds, expected, { rules, elsewhere = "", ...more } = {}] of STATES) {
  Deno.test(name, () => {
    const panel = { v: 1, rounds: roundsOf(rounds), settled: 0, retries: 0, ...more };
    const state = panelState(
      panel,
      "now",
      { reviews: 3, rounds: 3, ...rules },
      roundsOf(elsewhere),
    );
    assertFields({ ...state, round: state.round?.number }, expected);
  });
}
