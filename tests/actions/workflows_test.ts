import { assertEquals, assertStringIncludes } from "@std/assert";
import { TESTED_CLIENT } from "../../lib/install/doctor/doctor.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { failed, run, succeeded, workspace } from "../support/workspace.ts";

Deno.test("init --github writes workflows that actionlint passes, and later moves only their pin", async () => {
  using w = await workspace({ repos: ["."], whole: true });
  const init = (...args) => w.cli(["init", "--github", ...args]);
  const job = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: echo\n";
  w.write(
    ".github/workflows/ci.yml",
    `name: 'Test: C++' # Comment\n${job}`.replaceAll("\n", "\r\n"),
  );
  w.write(".github/workflows/unnamed.yaml", job);
  for (const args of [[], ["--action", "acme/vaultgate@main"]]) {
    failed(await init(...args), 2, "Give --action OWNER/REPO@COMMIT");
  }
  const [first, second] = ["a", "b"].map((digit) => digit.repeat(40));
  const { stdout } = succeeded(await init("--action", `acme/vaultgate@${first}`));
  assertStringIncludes(stdout, "gh secret set VAULTGATE_SIGNING_KEY");
  succeeded(await run("actionlint", [], { cwd: w.root }));
  const path = ".github/workflows/vaultgate-run.yml";
  assertStringIncludes(
    w.read(path),
    '["Test: C\\\\+\\\\+", ".github/workflows/unnamed.yaml", "vaultgate verify"]',
  );
  w.edit(path, (text) => text.replace("budget: 20", "budget: 5"));
  const edited = w.read(path);
  succeeded(await init("--action", `acme/vaultgate@${second}`));
  assertEquals(w.read(path), edited.replace(first, second));
  assertStringIncludes(w.read(`${SOURCE}/.github/actions/run/action.yml`), TESTED_CLIENT);
});
