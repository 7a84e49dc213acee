// Times whole processes against an empty Deno script, in turn, so that both meet the same load.
import { PATH } from "../support/workspace.ts";

const RUNS = Number(Deno.env.get("BENCH_RUNS") ?? 30);

async function once(w, { command, input = "", env, cwd = ".", expect }) {
  const stdin = w.write(`${w.base}/input`, typeof input === "function" ? input() : input);
  const start = performance.now();
  const { stdout, stderr } = await new Deno.Command("sh", {
    args: ["-c", `{ ${command}\n} < ${stdin}`],
    cwd: w.path(cwd),
    clearEnv: true,
    env: { PATH, HOME: w.home, CLAUDE_PROJECT_DIR: w.root, ...env },
  }).output();
  const elapsed = performance.now() - start;
  const output = new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
  if (expect && !expect.test(output)) {
    throw new Error(`Expected ${expect} from ${command}, got: ${output}`);
  }
  return elapsed;
}

const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/** A case that fires one installed hook. */
export function hookCase(w, script, payload) {
  const handlers = w.json(w.settings).hooks[payload.hook_event_name].flatMap((group) =>
    group.hooks
  );
  const { command } = handlers.find((handler) => handler.command.includes(`/hooks/${script}.ts`));
  return { command, input: JSON.stringify({ session_id: "bench", cwd: w.root, ...payload }) };
}

/** Prints a row for each case: its median time, and that as a multiple of the empty script's. */
export async function table(w, title, cases) {
  const empty = {
    command: `${w.root}/.claude/vaultgate/runtime/deno run --no-config ${
      w.write(`${w.base}/empty.ts`, "")
    }`,
  };
  console.log(
    `\n${title}\n\n| Case | Median | Empty script | Multiple | Target |\n|---|---|---|---|---|`,
  );
  for (const [name, each] of Object.entries(cases)) {
    const [times, bases] = [[], []];
    for (let run = -2; run < (each.runs ?? RUNS); run++) {
      await each.before?.();
      const [base, time] = [await once(w, empty), await once(w, each)];
      if (run < 0) continue;
      bases.push(base);
      times.push(time);
    }
    const [time, base] = [median(times), median(bases)];
    const multiple = median(times.map((taken, run) => taken / bases[run]));
    const target = each.target ? `${each.target}${multiple > each.target ? " MISSED" : ""}` : "";
    console.log(
      `| ${name} | ${time.toFixed(0)} ms | ${base.toFixed(0)} ms | ${
        multiple.toFixed(2)
      } | ${target} |`,
    );
  }
}
