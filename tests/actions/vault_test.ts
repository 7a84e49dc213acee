import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { VaultBranch } from "../../lib/actions/vault.ts";
import { TOKEN } from "../support/shipping.ts";
import { Scratch } from "../support/workspace.ts";

const SECRETS = {
  "a provider's token": TOKEN,
  "a check's variable": `Check: \`API_KEY=${TOKEN.slice(4)} npm test\``,
};

for (const [name, text] of Object.entries(SECRETS)) {
  Deno.test(`a vault that holds ${name} is not pushed, even once the note is clean`, async () => {
    using w = new Scratch();
    await w.git(".", "init", "-q", "--bare", "api.git");
    const job = { server: w.root, forge: { path: "api" }, folder: w.base, env: w.environment() };
    const vault = await VaultBranch.clone(job);
    const note = `${vault.workTree.root}/shop/plans/limits/step-01-a.md`;
    await vault.refuseSecrets();
    w.write(note, "# Limits\n\nThe key is [masked token].\n");
    await vault.push("shop/limits");
    const pushed = await w.git("api.git", "rev-parse", "vaultgate-vault");

    for (const content of [`# Limits\n\n${text}\n`, "# Limits\n"]) {
      w.write(note, content);
      const { message } = await vault.push("shop/limits").catch((error) => error);
      assertStringIncludes(message, "limits/step-01-a.md:3 (a token)");
      assert(!message.includes(TOKEN.slice(4)));
    }
    assertEquals(await w.git("api.git", "rev-parse", "vaultgate-vault"), pushed);
  });
}
