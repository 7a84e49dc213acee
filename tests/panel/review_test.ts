import { assertEquals, assertStringIncludes } from "@std/assert";
import { parseReview } from "../../lib/panel/review.ts";
import { FAIL, PASS, reviewOf } from "../support/panel.ts";

Deno.test("a sound review is read however it is dressed", () => {
  const forms = [
    (text) => text,
    (text) => `\n${text.replaceAll("\n", "\r\n")}\r\n\r\n`,
    (text) => `Here is my review.\n\n${text}`,
    (text) => `---\n${text}`,
    (text) => `\`\`\`markdown\n${text}\n\`\`\``,
    (text) => `${text.replace("---\nagent", "```\n---\nagent")}\n\`\`\``,
    (text) => text.replace(/CRITICAL|NOTE/g, (word) => `**${word.toLowerCase()}**`),
    (text) => text.replace("Text.", "```\n| 9 | CRITICAL | quoted | x |\n```"),
    (text) => text.replace("Step 1", "`a || b`"),
  ];
  for (const form of forms) {
    assertEquals(
      [PASS, FAIL].map((text) => parseReview(form(text))).map((
        { verdict, fault },
      ) => [verdict, fault]),
      [["PASS", undefined], ["FAIL", undefined]],
      form(PASS),
    );
  }
  assertEquals(parseReview(FAIL).critical, ["| 2 | CRITICAL | Finding 2 is critical | Step 1 |"]);
});

Deno.test("a malformed review never passes, and says what is wrong", () => {
  const denied = FAIL.replace("critical: 1\nverdict: FAIL", "critical: 0\nverdict: PASS");
  const cases = [
    [denied, "FAIL", 'says "critical: 0" and has 1 CRITICAL row'],
    [denied.replace("| 2 |", "\nAlso:\n\n| 2 |"), "FAIL", "critical: 0"],
    [denied.replace("| 2 |", "\n### More\n\n| 2 |"), "FAIL", "critical: 0"],
    [
      PASS.replace("## Details", "## More\n| 2 | CRITICAL | x | y |\n## Details"),
      "FAIL",
      "outside",
    ],
    [FAIL.replace("verdict: FAIL", "verdict: PASS"), "FAIL", "says PASS"],
    [PASS.replace("verdict: PASS", "verdict: FAIL"), "FAIL", "says FAIL"],
    [FAIL.replace("### 2.", "###"), "FAIL", "with a fix"],
    [reviewOf("HIGH"), "malformed", "is not CRITICAL, WARNING or NOTE"],
    [reviewOf(), "malformed", "no table"],
    [PASS.replace("## Details", ""), "malformed", "Details"],
    [`${PASS}\nBut I have doubts.`, "malformed", "five closing lines"],
    ["verdict: PASS", "malformed", "no table"],
    ["", "malformed", "no table"],
  ];
  for (const [text, verdict, fault] of cases) {
    assertEquals(parseReview(text).verdict, verdict, text);
    assertStringIncludes(parseReview(text).fault, fault);
  }
});
