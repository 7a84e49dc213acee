import { PATH, run, workspace } from "../support/workspace.ts";
import { table } from "./measure.ts";

/** 1,000 notes over 5 anchors, each citing a line range. Gives how often `anchor:check` runs git. */
export async function gitRunsFor1000Notes(w) {
  const commits = [];
  for (let at = 0; at < 5; at++) {
    for (let file = 0; file < 50; file++) {
      w.write(`api/src/${file}.js`, `one\ntwo\n${file % 5 === at ? at : ""}\n`);
    }
    commits.push(await w.commit("api"));
  }
  for (let at = 0; at < 1000; at++) {
    w.write(
      `vault/repos/api/decisions/${at}.md`,
      `anchor: api@${commits[at % 5]}\n## A\n\`src/${at % 50}.js:2-3\`\n`,
    );
  }
  const git = (await run("sh", ["-c", "command -v git"])).stdout.trim();
  Deno.chmodSync(
    w.write(`${w.base}/bin/git`, `#!/bin/sh\necho >> ${w.base}/git.log\nexec ${git} "$@"\n`),
    0o755,
  );
  const { notes } =
    (await w.cli(["anchor:check", "--json"], { env: { PATH: `${w.base}/bin:${PATH}` } })).json;
  return { notes, runs: w.read(`${w.base}/git.log`).length };
}

export async function anchors() {
  using w = await workspace();
  const { runs } = await gitRunsFor1000Notes(w);
  w.write("fact.md", "vault: memory | note: repos/api/decisions/1.md\n");
  await table(w, "Pointers and anchors", {
    "`resolve-pointer`": {
      command: `${w.launcher} resolve-pointer fact.md`,
      expect: /resolved/,
      target: 2.5,
    },
    [`\`anchor:check\`, 1,000 notes on 5 anchors (${runs} runs of git)`]: {
      command: `${w.launcher} anchor:check`,
      expect: /of 1000/,
      runs: 5,
    },
  });
}
