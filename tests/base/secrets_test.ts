import { assert, assertEquals } from "@std/assert";
import { findSecrets } from "../../lib/base/secrets.ts";
import { fixture } from "../support/workspace.ts";

const ALPHABETS = {
  hex: "0123456789abcdef",
  lower: "abcdefghijklmnopqrstuvwxyz0123456789",
  mixed: "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789",
};

/** The same key for the same seed. It is made here, so that no scanner takes this file for a leak. */
async function keyOf(seed, alphabet, length) {
  const bytes = await crypto.subtle.digest("SHA-512", new TextEncoder().encode(seed));
  return [...new Uint8Array(bytes, 0, length)].map((byte) => alphabet[byte % alphabet.length]).join(
    "",
  );
}

const cases = JSON.parse(Deno.readTextFileSync(fixture("secrets.json")));

const KEYS = [
  ...cases.filter(({ masked }) => masked).map(({ text }) => text),
  "**API key**: {32}",
  "- **Client secret:** {40}",
  "1. __Access token__ = `{32}`",
  "*Token*: **{32}**",
  "`STRIPE_KEY`: `{32}`",
  "**Service role key (staging):** `{32}`",
  "API\\_KEY: {32}",
  "**API key** `{32}`",
  "API key — {32}",
  "The API key is `{32}`.",
  "API key for staging: {32}",
  "API_KEY_PROD={32}",
  "API key:\n\n```text\n{32}\n```",
  "- Token:\n  - `{32}`",
  "| API key | `{32}` |",
  "| **Webhook secret**     | {32} | staging |",
  "| Service | API key |\r\n|---|---|\r\n| Mail | none |\r\n| Maps | `{32}` |",
  "> | Token | Owner |\n> | :-- | --- |\n> | {32} | ops |",
  "_ghp_{36}_",
  "https://api.telegram.org/bot1234567890:AA{33}/getMe",
  "**Password:** `{9}7!`",
];

const PLAIN = [
  ...cases.filter(({ masked }) => !masked).map(({ text }) => text),
  "**API key:** `<your key>`",
  "**API key:** `YOUR_API_KEY_GOES_HERE_2024`",
  "API_KEY=replace-with-32-random-characters",
  `OPENAI_API_KEY=sk-${"x".repeat(32)}`,
  "ANTHROPIC_API_KEY=sk-ant-api03-your-key-goes-here",
  "Authorization: Bearer your-oauth2-access-token-here",
  "| Token | spacing-horizontal-large-200 |",
  "| Token | Value |\n|---|---|\n| `color-surface-raised-100` | white |",
  "| Commit | Token |\n|---|---|\n| 0123456789abcdef0123456789abcdef01234567 | none |",
  "**Secret:** `production/payments/stripe-v2`",
  "The token is internationalization-aware.",
  "const token = accessTokenForOauth2Client;",
  "token: config.authenticationTokenV2Provider",
  "**Password:** `$DB_PASSWORD_2`",
  "Cache key: 0123456789abcdef0123456789abcdef",
  "PUBLIC_KEY=0123456789abcdef0123456789abcdef",
  "secret: /run/secrets/database_password_v2",
  "postgres://user:password@localhost/db or mysql://root:YOUR_PASSWORD@db",
];

Deno.test("a key is masked however Markdown labels it, and the label stays", async () => {
  for (const shape of KEYS) {
    for (const [name, alphabet] of Object.entries(ALPHABETS)) {
      for (let seed = 0; seed < 10; seed++) {
        const [slot, length] = /\{(\d+)\}/.exec(shape);
        const key = await keyOf(shape + name + seed, alphabet, Number(length));
        const { text } = findSecrets(shape.replace(slot, key));
        assert(text.includes("[masked ") && !text.includes(key.slice(-8)), text);
        assertEquals(findSecrets(text), { text, kinds: [] });
      }
    }
  }
  assertEquals(
    findSecrets(`- **API key:** \`${"aB3".repeat(9)}\` (mail)`).text,
    "- **API key:** `[masked token]` (mail)",
  );
});

Deno.test("placeholders, names and ordinary text are left as they are", () => {
  assertEquals(PLAIN.map((text) => findSecrets(text).text), PLAIN);
});
