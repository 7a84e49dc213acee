import { assertEquals, assertStringIncludes } from "@std/assert";
import { bash, write } from "../../lib/install/simulation/script.ts";
import { usesDefaultImports } from "../../lib/worktrees/python.ts";
import { planned } from "../support/coverage.ts";
import { hosted, writeProgram } from "../support/shipping.ts";
import { execute, failed, play, review, run, succeeded } from "../support/workspace.ts";
import { inWorktree, runWithoutAgents } from "../support/worktrees.ts";

const CHECK = "python3 -B -c 'import limits'";

const ignore = (await run("sh", ["-c", "python3 -c 'import venv'"])).code !== 0;

/** Gives `api` a module and an environment, whose Python is in `bin` beside the workspace. Gives its packages' folder. */
async function addPython(w) {
  w.write("api/.gitignore", ".venv\n");
  w.write("api/src/limits.py", "");
  // Asking Python must not run a file that is named like one of its own modules.
  w.write("api/email.py", "raise SystemExit(1)\n");
  await w.commit("api");
  await w.git("api", "push", "-q", "origin", "main");
  succeeded(await run("python3", ["-m", "venv", "--without-pip", w.path("api/.venv")]));
  const python = w.path("api/.venv/bin/python3");
  const site = (await run(python, ["-c", "import site; print(site.getsitepackages()[0])"])).stdout;
  writeProgram(w, `${w.base}/bin/python3`, `exec ${python} "$@"`);
  return site.trim();
}

Deno.test("a check that would import the person's checkout by an editable install stops the run", {
  ignore,
}, async () => {
  using w = await hosted(["api"]);
  const site = await addPython(w);
  w.configure({ checks: { api: CHECK } });
  const plan = w.plan({ a: "api" });

  // An environment inside the checkout is no cause by itself.
  succeeded(await runWithoutAgents(w, ["--dry-run"]));

  // An install is an import hook that its record names, or a plain path.
  const url = `file://${w.path("api")}`;
  const record = `${site}/limits-1.dist-info/direct_url.json`;
  w.write(record, { url, dir_info: { editable: true } });
  failed(await runWithoutAgents(w, ["--dry-run"]), 2, "may test that and not the worktree");
  Deno.removeSync(record);
  w.write(`${site}/limits.pth`, `${w.path("api/src")}\n`);
  assertEquals(failed(await runWithoutAgents(w), 2, "makes a .venv").json.stopped, "needs-human");

  w.configure({ checks: { api: `PYTHONPATH=src ${CHECK}` } });
  assertEquals((await runWithoutAgents(w)).json.stopped, "time");
  w.write(inWorktree(w, "api/src/limits.py"), "raise SystemExit(1)\n");
  const env = { PATH: `${w.base}/bin:${Deno.env.get("PATH")}` };
  failed(await w.cli(["check", plan.id], { env }), 2, "FAILED");
});

Deno.test("a session's pull request does not call such a check confirmed", { ignore }, async () => {
  using w = await hosted(["api"]);
  w.write(`${await addPython(w)}/limits.pth`, `${w.path("api/src")}\n`);
  w.configure({ checks: { api: `${w.base}/bin/${CHECK}` } });
  await planned(w, ["a:api"], "shop/limits");
  const [step] = w.p.steps;
  const work = execute(
    step,
    write(w.path("api/src/limits.py"), "x = 1\n"),
    bash("vaultgate check"),
  );
  await play(w.s, review(w.p.master), work, review(step));
  const env = { PATH: `${w.base}/bin:${Deno.env.get("PATH")}` };
  const [shipment] = succeeded(await w.cli(["plan:ship", w.p.id, "--json"], { env })).json.repos;
  assertStringIncludes(shipment.body, "**Not confirmed on a clean checkout:** Python imports");
});

Deno.test("each command of a check must say where it imports from", () => {
  const own = [
    "PYTHONPATH=src pytest -q",
    "ruff check . && CI=1 PYTHONPATH=src pytest",
    "export PYTHONPATH=src && mypy && pytest",
    "cd api && uv run pytest",
    ". env/bin/activate && pytest",
    "set -e; env PYTHONPATH=src pytest | tail -20",
    "timeout 600 python -m tox && git diff --exit-code && echo ok",
    "export CI=1 PYTHONPATH=src && pytest",
  ];
  const usual = ["pytest", "PYTHONPATH=src ruff check . && pytest", "uv run mypy; make test"];
  assertEquals([...own, ...usual].filter(usesDefaultImports), usual);
});

Deno.test("a worktree's own environment takes the place of the person's", { ignore }, async () => {
  using w = await hosted(["api"]);
  w.write(`${await addPython(w)}/limits.pth`, `${w.path("api/src")}\n`);
  writeProgram(w, "api/.venv/bin/only-theirs", "true");
  w.configure({
    setup: { api: "python3 -m venv --without-pip .venv" },
    checks: {
      api: `! command -v only-theirs && ! ${CHECK} && echo "$VIRTUAL_ENV $UV_PROJECT_ENVIRONMENT"`,
    },
  });
  const plan = w.plan({ a: "api" });
  assertEquals((await runWithoutAgents(w)).json.stopped, "time");
  const active = w.path("api/.venv");
  const PATH = `${active}/bin:${Deno.env.get("PATH")}`;
  const env = { PATH, VIRTUAL_ENV: active, UV_PROJECT_ENVIRONMENT: active };
  const { stdout } = succeeded(await w.cli(["check", plan.id], { env }));
  assertStringIncludes(stdout, `${inWorktree(w, "api/.venv")} .venv`);
});

Deno.test(
  "a check that needs the person's inactive environment stops the run",
  { ignore },
  async () => {
    using w = await hosted(["api"]);
    await addPython(w);
    writeProgram(w, "api/.venv/bin/only-theirs", "true");
    w.configure({ checks: { api: "only-theirs" } });
    w.plan({ a: "api" });
    failed(await runWithoutAgents(w), 2, "passes in your checkout of api, and fails in a new one");
  },
);

Deno.test("a worktree's .venv that imports the person's checkout stops the run", {
  ignore,
}, async () => {
  using w = await hosted(["api"]);
  w.write(`${await addPython(w)}/limits.pth`, `${w.path("api/src")}\n`);
  w.configure({ setup: { api: `ln -s ${w.path("api/.venv")} .venv` }, checks: { api: CHECK } });
  w.plan({ a: "api" });
  failed(await runWithoutAgents(w), 2, "may test that and not the worktree");
});

Deno.test("a set-up does not install a worktree in place of the person's checkout", {
  ignore,
}, async () => {
  using w = await hosted(["api"]);
  const record = `${await addPython(w)}/limits.pth`;
  w.write(record, `${w.path("api/src")}\n`);
  writeProgram(w, `${w.base}/bin/pip`, `echo "$PWD/src" > ${record}`);
  w.configure({ setup: { api: "pip install -e ." }, checks: { api: CHECK } });
  w.plan({ a: "api" });
  const result = await runWithoutAgents(w);
  assertEquals(w.read(record), `${w.path("api/src")}\n`);
  failed(result, 2, "makes a .venv");
});

Deno.test("a package of a monorepo can have its own environment", { ignore }, async () => {
  using w = await hosted(["api"]);
  w.write(`${await addPython(w)}/limits.pth`, `${w.path("api/src")}\n`);
  w.configure({
    repos: { src: "api/src" },
    setup: { src: "python3 -m venv --without-pip .venv" },
    checks: { src: CHECK },
  });
  w.plan({ a: "src" });
  assertEquals((await runWithoutAgents(w)).json.stopped, "time");
});

Deno.test(
  "a set-up may install requirements that it names by a dotted path",
  { ignore },
  async () => {
    using w = await hosted(["api"]);
    w.write(`${await addPython(w)}/limits.pth`, `${w.path("api/src")}\n`);
    writeProgram(w, `${w.base}/bin/pip`, "true");
    w.configure({
      setup: { api: "pip install -r ./requirements.txt" },
      checks: { api: `export PYTHONPATH=src && ${CHECK}` },
    });
    w.plan({ a: "api" });
    assertEquals((await runWithoutAgents(w)).json?.stopped, "time");
  },
);
