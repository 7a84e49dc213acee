import { assertEquals } from "@std/assert";
import { explainVerdict, VERDICT_WORDS } from "../../lib/plans/notes/verdict.ts";
import { fixture } from "../support/workspace.ts";

const readVerdict = (reply, gate) => explainVerdict(reply, gate).verdict;

Deno.test("the shared verdict cases are read as labelled", () => {
  for (
    const { gate, reply, reading } of JSON.parse(Deno.readTextFileSync(fixture("verdicts.json")))
  ) {
    assertEquals(readVerdict(reply, gate), reading, reply);
  }
});

const OTHER_SPELLINGS = {
  approved: [
    "APPROVED\nassuming the migration is rerun",
    "APPROVED\nGood work.\nHowever, the null check must be fixed before merging.",
    "APPROVED\nGood work.\nThis approval is conditional on adding the test.",
    "APPROVED\nGood work.\n**Condition:** add the migration first.",
    "APPROVED\nIf you fix the race first.",
    "**APPROVED**\n\nThe old bug, which had to be fixed before merging, is gone.",
    "APPROVED\n\nStates:\n- pending\n- rejected\n- Status: REJECTED",
    "APPROVED\n\n## Changes required\n\nNone.\n\n## Notes\n\nTidy.",
    "APPROVED\n\n## Required changes\n\n## Notes\n\nTidy.",
    "APPROVED\n\n## Non-blocking issues\n\n1. Rename it.",
    "APPROVED\n\n**Blockers:** none found",
    "APPROVED\n\nRound 1: CHANGES REQUESTED, and both points are met.",
    "APPROVED\n\nAn admin can revoke the approval of an order.",
    'APPROVED\n\nThe error reads "I cannot approve my own order".',
    "Approved.",
    "# Final verdict: __Approved__ 🎉",
    "## Verdict\n\n`APPROVED`",
    "My verdict is APPROVED.",
    "1. Result → approved",
    "APPROVED: no changes needed.",
    "ＡＰＰＲＯＶＥＤ",
    "APPROVED\n\nChanges requested in round 1 are done.\nIf you like, rename it later.",
    "APPROVED\n- Invalid ids are rejected.\n- Approved users can log in.",
    "APPROVED\nA request over the limit is REJECTED with a 429.",
    "APPROVED\n\nAPPROVED",
    "APPROVED. The fix is correct.",
    "APPROVED\nOnce the limit is hit the handler returns 429.\nPending jobs are drained.",
    "APPROVED\nThe status is `REJECTED`.\nThe points of round 1 (CHANGES REQUESTED) are fixed.",
    "APPROVED\nA non-admin cannot approve an order.\nChanges required: none\nBlockers: none",
  ],
  changes: [
    "CHANGES REQUESTED\n\nWith the index it would be:\n\nAPPROVED",
    "Changes-Requested",
    "CHANGES REQUESTED\n\nI can't approve this: the test fails.",
    "❌ Decision: rejected",
    "REQUEST CHANGES: the index is missing",
    "CHANGES REQUESTED for two reasons",
    "Status: not yet approved",
  ],
  unclear: [
    "Good work.\nAPPROVED\nHowever, the null check must be fixed before merging.",
    "APPROVED\n\n**Blocking issues:**\n- [ ] The lock is never released.",
    "APPROVED\n\n### Must fix\n\n#### The lock\n\nIt is never released.",
    "APPROVED — good work.\n\n## Required changes\n\n1. Release the lock.",
    "I read the diff.\n\n## Blocking issues\n\n- The lock is never released.\n\nVerdict: APPROVED",
    "APPROVED\n\nBlocker: the migration drops a column.",
    "APPROVED\n\nFinal verdict: changes requested, for the lock.",
    "APPROVED\n\nI'm not approving this until the test passes.",
    "APPROVED\n\n**REJECTED**",
    "APPROVED, provided the tests pass",
    "APPROVED — but fix the typo first",
    "APPROVED if CI is green",
    "Approved with reservations",
    "APPROVED?",
    "APPROVED: no",
    "❌ APPROVED",
    "Tentatively approved",
    "Verdict: mostly approved",
    "Previous verdict: APPROVED",
    "Step 1: approved",
    "    APPROVED",
    "~~~\nAPPROVED",
    "<!--\nAPPROVED\n-->",
    "~~APPROVED~~",
    "APPROVED\nOn reflection this is NOT APPROVED.",
    "APPROVED\nActually, I cannot approve this.",
    "APPROVED\nPLAN CHANGES REQUESTED",
    "Changes requested: none",
    "The executor says APPROVED.",
    "Reply with one of:\nAPPROVED or CHANGES REQUESTED",
  ],
};

Deno.test("the rule reads spellings that are not among the cases", () => {
  const misread = Object.entries(OTHER_SPELLINGS).flatMap(([reading, replies]) =>
    replies.filter((reply) => readVerdict(reply, "step") !== reading)
  );
  assertEquals(misread, []);
  assertEquals(readVerdict("CHANGES REQUESTED", "plan"), "unclear");
  assertEquals(readVerdict("Plan review: plan_approved", "plan"), "approved");
});

const TRANSLATED_LABELS = [
  ...[
    "判定: ",
    "判定：",
    "【判定】",
    "レビュー結果: ",
    "最終判定：",
    "レビューの結論: ",
    "审查结果：",
    "結論：",
  ],
  ...[
    "판정: ",
    "최종 검토 결과: ",
    "Urteil: ",
    "Prüfergebnis: ",
    "Review-Ergebnis: ",
    "Gesamturteil — ",
  ],
  ...["Verdict : ", "Résultat\u00a0: ", "Résultat de la revue\u202f: ", "De\u0301cision finale : "],
  ...["Veredicto: ", "Resultado de la revisión: ", "Veredito final: ", "REVISÃO: ", "Esito: "],
  ...[
    "Вердикт: ",
    "Результат проверки: ",
    "ИТОГ: ",
    "Werdykt: ",
    "İnceleme sonucu: ",
    "Kết luận: ",
  ],
  ...["الحكم: \u200e", "निर्णय: ", "ผลการตรวจสอบ: ", "Αποτέλεσμα: ", "Verdict (判定): "],
];

Deno.test("a first line with only a label in another language and a verdict decides, at both gates", () => {
  for (const [gate, words] of Object.entries(VERDICT_WORDS)) {
    for (const [verdict, word] of Object.entries(words)) {
      const misread = TRANSLATED_LABELS
        .flatMap((label) => [`**${label}${word}**`, `## ${label}${word}。`, `${label}**${word}**`])
        .filter((line) => readVerdict(`${line}\n\n理由は以下のとおり。`, gate) !== verdict);
      assertEquals(misread, []);
    }
  }
});

Deno.test("a label that negates, quotes or is unknown never approves, nor does a qualified verdict", () => {
  const labels = [
    ...[
      "Not",
      "Previous verdict",
      "Executor says",
      "不承認",
      "前回の判定",
      "未判定",
      "判定不可",
      "非最终结论",
    ],
    ...[
      "上次审查结果",
      "이전 판정",
      "Kein Urteil",
      "Vorheriges Ergebnis",
      "Résultat attendu",
      "Final",
    ],
    ...[
      "Veredicto anterior",
      "Sem revisão",
      "Предыдущий вердикт",
      "Не итог",
      "❌ 判定",
      "❌ Verdict",
    ],
    "> 判定",
  ];
  for (const [gate, { approved, changes }] of Object.entries(VERDICT_WORDS)) {
    const replies = [
      ...labels.map((label) => `${label}: ${approved}`),
      `「判定: ${approved}」`,
      `判定: ${approved}（条件付き）`,
      `Urteil: ${approved}, wenn die Tests laufen`,
      `判定: ${approved}\n\n最終判定: ${changes}`,
    ];
    assertEquals(replies.filter((reply) => readVerdict(reply, gate) !== "unclear"), []);
  }
  assertEquals(readVerdict("判定: APPROVED", "plan"), "unclear");
  assertEquals(readVerdict("判定: PLAN APPROVED", "step"), "unclear");
});
