import { assertEquals } from "@std/assert";
import { refusePlannerCommand } from "../../lib/gates/guard/planner.ts";
import { unlessFailed } from "../../lib/base/errors.ts";
import { chooseBilling } from "../../lib/runner/billing.ts";
import { endingIn, resetTimeIn } from "../../lib/runner/endings.ts";

Deno.test("a subscription pays unless the key is asked for, is all there is, or is for a gateway", () => {
  const key = { ANTHROPIC_API_KEY: "k" };
  const subscribed = { authMethod: "claude.ai" };
  for (
    const [variables, status, prefersKey, payer, keepsKey] of [
      [key, subscribed, false, "Your subscription", false],
      [{}, subscribed, true, "Your subscription", false],
      [
        { ...key, CLAUDE_CODE_OAUTH_TOKEN: "t" },
        { authMethod: "oauth_token" },
        false,
        "Your subscription",
        false,
      ],
      [key, subscribed, true, "ANTHROPIC_API_KEY", true],
      [key, { authMethod: "none" }, false, "ANTHROPIC_API_KEY", true],
      [
        { ...key, ANTHROPIC_BASE_URL: "https://gateway.invalid" },
        subscribed,
        false,
        "ANTHROPIC_API_KEY",
        true,
      ],
      [
        { ANTHROPIC_AUTH_TOKEN: "t" },
        { authMethod: "oauth_token" },
        false,
        "ANTHROPIC_AUTH_TOKEN",
        false,
      ],
      [key, { ...subscribed, apiProvider: "bedrock" }, false, "Your bedrock account", true],
      [{}, { authMethod: "api_key", apiKeySource: "apiKeyHelper" }, false, "apiKeyHelper", false],
    ]
  ) {
    const billing = chooseBilling(variables, status, prefersKey);
    assertEquals([billing.text.split(" pays")[0], "ANTHROPIC_API_KEY" in billing.variables], [
      payer,
      keepsKey,
    ]);
  }
});

Deno.test("an error's kind decides what follows, and only a limit that was hit has a reset time", () => {
  for (
    const [status, result, how, until] of [
      [429, "", "limited", 5],
      [529, "", "limited"],
      [503, "", "limited"],
      [400, "Prompt is too long", "crashed"],
      [403, "", "refused"],
      [undefined, "Please run /login", "refused"],
      [undefined, "Connection error", "crashed"],
    ]
  ) {
    const ending = endingIn({ is_error: true, api_error_status: status, result }, 5);
    assertEquals([ending.how, ending.until], [how, until]);
  }
  const resets = ["allowed", "allowed_warning", "rejected"].map((status) =>
    resetTimeIn({ type: "rate_limit_event", rate_limit_info: { status, resetsAt: 9 } })
  );
  assertEquals(resets, [undefined, undefined, 9000]);
});

Deno.test("a planner's shell reads and plans, and does nothing else", () => {
  const mayRun = (line) => unlessFailed(() => (refusePlannerCommand(line.split(" "), []), true));
  const allowed = [
    "ls -la",
    "sort -u",
    "sed -n 1,60p a.ts",
    "git branch -a",
    "git -C api log -3",
    "rg -n x",
    "vaultgate plan revise --reason x",
  ];
  const barred = [
    "npm test",
    "sort -uo x",
    "sed -n 1p -i a.ts",
    "git branch -D x",
    "uniq a b",
    "git stash",
    "git diff --output=x",
    "find . -exec rm",
    "rg --pre sh",
    "vaultgate plan:ship",
    "vaultgate plan:quick",
    "vaultgate plan:new a/b --from=x",
  ];
  assertEquals([...allowed, ...barred].filter(mayRun), allowed);
});
