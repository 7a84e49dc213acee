// A machine that has never run vaultgate, on a network and with a git that need the user's settings.
import { assert, assertEquals, assertMatch, assertStringIncludes } from "@std/assert";
import { join } from "@std/path";
import { denoProblem, TESTED_DENO } from "../../lib/base/deno_version.ts";
import { write } from "../../lib/install/simulation/script.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import {
  checkout,
  execute,
  failed,
  NETWORK,
  PATH,
  play,
  review,
  run,
  Scratch,
  succeeded,
  workspace,
} from "../support/workspace.ts";

Deno.test("demo, init and doctor work from an empty HOME and an empty Deno cache", async () => {
  using w = new Scratch();
  await w.repo("api");
  const source = checkout(w);
  const env = { ...NETWORK, HOME: w.home, TMPDIR: w.temp };
  const task = (...args) => run(Deno.execPath(), ["task", "-q", ...args], { cwd: source, env });
  assertMatch(succeeded(await task("demo")).stdout, /REFUSED[^]*done, 3 of 3/);
  // The packages are fetched again when only the cache is emptied.
  Deno.removeSync(`${w.home}/${Deno.build.os === "darwin" ? "Library" : ".cache"}`, {
    recursive: true,
  });
  succeeded(await task("init", w.root));
  assertMatch(succeeded(await w.cli(["doctor"])).stdout, /The gates hold/);
});

Deno.test("setup asks the user's proxy, and says what to set when no registry answers", async () => {
  using w = new Scratch();
  const source = checkout(w);
  const asked = [];
  await using proxy = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    asked.push(request.url);
    return new Response(null, { status: 403 });
  });
  const env = {
    HOME: w.home,
    HTTP_PROXY: `http://127.0.0.1:${proxy.addr.port}`,
    NPM_CONFIG_REGISTRY: "http://127.0.0.1:1",
    VAULTGATE_OFFLINE_STD: "1",
  };
  failed(
    await run(Deno.execPath(), ["task", "-q", "demo"], { cwd: source, env }),
    1,
    "set DENO_CERT",
  );
  assert(asked.length && asked.every((url) => url.startsWith("http://127.0.0.1:1/")), asked.join());
  assert(!w.exists(join(source, ".std")));
});

Deno.test("an older Deno gets one line, and the README and CI pin the tested one", async () => {
  assertEquals(
    ["2.2.12", "2.9.5", TESTED_DENO, "2.10.0"].map((each) => Boolean(denoProblem(each))),
    [true, true, false, false],
  );
  using w = new Scratch();
  const source = checkout(w);
  w.edit(join(source, "lib/base/deno_version.ts"), (text) => text.replace(TESTED_DENO, "99.0.0"));
  const { code, stdout, stderr } = await w.task(["init", "."], { source });
  assertEquals([code, stdout, w.tree()], [1, "", {}]);
  assertMatch(stderr, /^vaultgate needs Deno 99\.0\.0 or later, and this is \d[^\n]*\n$/);
  // A package has no CI script.
  for (
    const path of ["README.md", ".ci/run"].map((name) => join(SOURCE, name)).filter((path) =>
      w.exists(path)
    )
  ) {
    assertEquals(
      [...new Set(w.read(path).match(/npx -y \S+/g))],
      [`npx -y deno@${TESTED_DENO}`],
      path,
    );
  }
});

Deno.test("git keeps the user's config, certificates and proxies, and is never pointed at another repo", async () => {
  using w = await workspace({ repos: ["api", "web"] });
  const real = succeeded(await run("sh", ["-c", "command -v git"])).stdout.trim();
  const spy = w.write(
    `${w.base}/bin/git`,
    `#!/bin/sh\nenv > '${w.base}/seen'\nexec ${real} "$@"\n`,
  );
  Deno.chmodSync(spy, 0o755);
  const kept = {
    GIT_CONFIG_GLOBAL: w.write(`${w.base}/gitconfig`, "[safe]\n\tdirectory = *\n"),
    GIT_CONFIG_COUNT: "2",
    GIT_CONFIG_KEY_0: "safe.directory",
    GIT_CONFIG_VALUE_0: "",
    GIT_CONFIG_KEY_1: "safe.directory",
    GIT_CONFIG_VALUE_1: "*",
    GIT_SSL_CAINFO: "/certs/own.pem",
    SSL_CERT_FILE: "/certs/own.pem",
    https_proxy: "http://127.0.0.1:1",
  };
  const dropped = { GIT_DIR: w.path("web/.git"), LD_LIBRARY_PATH: "/nowhere", API_TOKEN: "secret" };
  const variables = { ...kept, ...dropped, PATH: `${w.base}/bin:${PATH}` };
  const assertSeen = () => {
    const seen = w.read(`${w.base}/seen`).split("\n");
    const has = ([name, value]) => seen.includes(`${name}=${value}`);
    assertEquals([
      Object.entries(kept).filter((each) => !has(each)),
      Object.entries(dropped).filter(has),
    ], [[], []]);
    Deno.removeSync(`${w.base}/seen`);
  };
  const [plan, session] = [w.plan({ schema: "api" }), await w.session({ variables })];
  await play(
    session,
    review(plan.master),
    execute(plan.steps[0], write(w.path("api/a.js"), "a\n")),
  );
  assertSeen();
  for (const route of ["cli", "task"]) {
    assertStringIncludes(
      succeeded(await w[route](["plan:diff"], { env: variables })).stdout,
      "api:a.js",
    );
    assertSeen();
  }
});

Deno.test("safe.directory from the environment opens a repo of another owner", {
  ignore: Deno.uid() !== 0,
}, async () => {
  for (const how of ["file", "pairs"]) {
    using w = await workspace({ repos: ["api"] });
    const variables = how === "file"
      ? { GIT_CONFIG_GLOBAL: w.write(`${w.base}/gitconfig`, "[safe]\n\tdirectory = *\n") }
      : { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: "*" };
    succeeded(await run("chown", ["-R", "65534", w.path("api")]));
    const [plan, session] = [w.plan({ schema: "api" }), await w.session({ variables })];
    await play(
      session,
      review(plan.master),
      execute(plan.steps[0], write(w.path("api/a.js"), "a\n")),
    );
    assertStringIncludes(
      succeeded(await w.cli(["plan:diff"], { env: variables })).stdout,
      "api:a.js",
    );
    failed(await w.cli(["plan:diff"]), 1, "dubious ownership");
  }
});
