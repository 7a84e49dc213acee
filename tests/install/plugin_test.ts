// The plugin's two hooks, run as the client runs them.
import { assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { TESTED_DENO } from "../../lib/base/deno_version.ts";
import { SOURCE, VERSION } from "../../lib/workspace/source.ts";
import { pathWith, pluginCheckout } from "../support/plugin.ts";
import { CACHE, failed, run, Scratch, succeeded, workspace } from "../support/workspace.ts";

const MANIFEST = ".claude/vaultgate/install.json";

async function startNotice(w, folder) {
  const env = { HOME: w.home, CLAUDE_PLUGIN_ROOT: SOURCE, CLAUDE_PROJECT_DIR: w.path(folder) };
  const result = succeeded(await run("sh", [join(SOURCE, ".claude-plugin/start.sh")], { env }));
  assertEquals(result.stderr, "");
  return result.stdout && result.json.systemMessage;
}

function typeSetup(w, source, args, env, folder = ".") {
  const payload = { hook_event_name: "UserPromptExpansion", session_id: "s", cwd: w.root };
  return run("/bin/sh", [join(source, ".claude-plugin/setup.sh")], {
    input: JSON.stringify({ ...payload, command_name: "vaultgate:setup", command_args: args }),
    env: {
      ...CACHE,
      HOME: w.home,
      CLAUDECODE: "1",
      CLAUDE_PLUGIN_ROOT: source,
      CLAUDE_PLUGIN_DATA: w.home,
      CLAUDE_PROJECT_DIR: w.path(folder),
      ...env,
    },
  });
}

Deno.test("the plugin has the product's version, and fetches the tested Deno", () => {
  const read = (name) => Deno.readTextFileSync(join(SOURCE, ".claude-plugin", name));
  assertEquals(JSON.parse(read("plugin.json")).version, VERSION);
  assertStringIncludes(read("setup.sh"), `\nDENO_VERSION=${TESTED_DENO}\n`);
});

Deno.test("the start hook speaks only of an older copy, and of gates that did not load", async () => {
  using w = await workspace({ repos: ["api"], name: `a "b" $c` });
  assertEquals([await startNotice(w, "."), await startNotice(w, w.home)], ["", ""]);
  assertStringIncludes(
    await startNotice(w, "api"),
    `no gates, because it started below the workspace ${w.root}.`,
  );
  succeeded(await w.cli(["init", "--user"]));
  assertEquals(await startNotice(w, "api"), "");
  for (const [version, isOlder] of [[undefined, true], ["0.1.10", true], ["10.0.0", false]]) {
    w.write(MANIFEST, { ...w.json(MANIFEST), version });
    assertEquals((await startNotice(w, ".")).includes("/vaultgate:setup to upgrade"), isOlder);
  }
  assertStringIncludes(
    succeeded(await w.cli(["init"])).stdout,
    "replaces the newer vaultgate 10.0.0",
  );
  Deno.renameSync(w.root, `${w.base}/moved`);
  assertStringIncludes(await startNotice(w, `${w.base}/moved`), "was moved or copied");
});

Deno.test("setup reads its words as init does, and upgrades the workspace that it is typed in", async () => {
  using w = new Scratch();
  await w.repo("api");
  const [source, env] = [pluginCheckout(w), { PATH: await pathWith(w, ["deno"]) }];
  const before = w.tree();
  assertMatch((await typeSetup(w, source, "--nope", env)).json.reason, /not set up.*"--nope"/);
  for (const words of ["--vault $HOME/notes", "--vault a;api", "--vault `pwd`"]) {
    assertMatch((await typeSetup(w, source, words, env)).json.reason, /No shell reads/);
  }
  assertMatch((await typeSetup(w, source, "--dry-run", env)).json.systemMessage, /^Would install/);
  assertEquals(w.tree(), before);
  const { systemMessage } = (await typeSetup(w, source, '--vault "my notes"', env)).json;
  assertStringIncludes(systemMessage, `Vault: ${w.path("my notes")}`);
  assertStringIncludes(systemMessage, "/vaultgate:setup --statusline");

  succeeded(await typeSetup(w, source, "--user", env, "api"));
  assertEquals([w.json(MANIFEST).scope, w.exists("api/.claude")], ["user", false]);
});

Deno.test("setup that gets no Deno or no packages says so, and leaves the workspace as it was", async () => {
  using w = new Scratch();
  await w.repo("api");
  const [source, before] = [pluginCheckout(w), w.tree()];
  const down = {
    NPM_CONFIG_REGISTRY: "http://127.0.0.1:1",
    npm_config_fetch_retry_mintimeout: "1",
    npm_config_fetch_retry_maxtimeout: "1",
  };
  const old = await pathWith(w, ["node", "npx"]);
  Deno.chmodSync(w.write(`${old}/deno`, "#!/bin/sh\necho 'deno 2.2.12 (stable)'\n"), 0o755);
  for (
    const [env, words] of [
      [{ PATH: await pathWith(w, []) }, "Cannot fetch Deno"],
      [{ PATH: old, ...down }, "ECONNREFUSED"],
      [{
        PATH: await pathWith(w, ["deno"]),
        ...down,
        VAULTGATE_OFFLINE_STD: "1",
        DENO_DIR: `${w.base}/empty`,
      }, "Cannot fetch the packages"],
      [{ CLAUDE_PLUGIN_ROOT: "", CLAUDE_PLUGIN_DATA: "" }, "Only the person"],
    ]
  ) {
    const result = await typeSetup(w, source, "", env);
    failed(result, 2, words);
    assertStringIncludes(result.stderr, "no gate was added");
    assertEquals(w.tree(), before);
  }
});
