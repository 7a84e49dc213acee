import { assertEquals } from "@std/assert";
import { matchSecrets } from "../../lib/evidence/secrets/scan.ts";

// Keys are put together here, so that no scanner takes this file for a leak.
const RANDOM = "u8Zq1vLm3xTt9wKd4RbN7cYe2HsJ6fGa5PoV";
const KEY = [`-----BEGIN RSA ${"PRIVATE"} KEY-----`, RANDOM, RANDOM, "-----END RSA KEY-----"].join(
  "\n",
);
const ENV = "value of a new .env file";

Deno.test("the scan knows private keys, tokens and .env files from their look-alikes", () => {
  const cases = [
    ["id_rsa", `\n${KEY}\n`, ["2 private key"]],
    ["key.json", JSON.stringify({ key: KEY }), ["1 private key"]],
    ["a.js", `a\r\nb("ghp_${RANDOM}");\r\n`, ["2 token"]],
    ["a.js", `apiKey = "${RANDOM}"\n\nghp_${RANDOM}\n${KEY}`, [
      "1 token",
      "3 token",
      "4 private key",
    ]],
    ["tests/a.js", `b("sk-ant-${RANDOM}");`, ["1 token"]],
    ["a.js", `const apiKey = "${RANDOM}";`, ["1 token"]],
    [".env", "# Local\nA=\nexport DB_PASSWORD='word'\n", [`3 ${ENV}`]],
    ["web/.env.production", "URL=https://example.com", [`1 ${ENV}`]],
    [".env.example", `A=b\nC=ghp_${RANDOM}`, ["2 token"]],
    [".env", 'A=\nB=""\nC=$D\nE=your-key-here\nF=1 # gitleaks:allow', []],
    ["dotenv/testdata/.env", "A=b", []],
    ["a_test.js", `const apiKey = "${RANDOM}";`, []],
    ["a.js", `b("ghp_${RANDOM}"); // gitleaks:allow`, []],
    ["a.py", `key = """${KEY}"""  # gitleaks:allow`, []],
    ["a.js", `id = "AKIA${"IOSFODNN7"}EXAMPLE"; token = "ghp_${"0".repeat(36)}"`, []],
    ["a.js", `if (text.startsWith("${KEY.split("\n")[0]}")) parse(text);`, []],
    ["compose.yml", "url: postgres://app:app@db/app", []],
    ["package-lock.json", `"integrity": "sha512-${RANDOM}=="`, []],
  ];
  for (const [path, text, wanted] of cases) {
    const found = matchSecrets(path, text).map(({ line, kind }) => `${line} ${kind}`);
    assertEquals(found, wanted, `${path}: ${text}`);
  }
});
