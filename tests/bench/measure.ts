// Times whole processes against an empty Deno script, in turn, so that both meet the same load.
import { statOf } from "../../lib/base/read.ts";
import { PATH } from "../support/workspace.ts";

const RUNS = Number(Deno.env.get("BENCH_RUNS") ?? 30);

async function once(w, { command, input = "", env, cwd = ".", expect }, wrapper = []) {
  const stdin = w.write(`${w.base}/input`, typeof input === "function" ? input() : input);
  const start = performance.now();
  const [program, ...args] = [...wrapper, "sh", "-c", `{ ${command}\n} < ${stdin}`];
  const { stdout, stderr } = await new Deno.Command(program, {
    args,
    cwd: w.path(cwd),
    clearEnv: true,
    env: { PATH, HOME: w.home, CLAUDE_PROJECT_DIR: w.root, ...env },
  }).output();
  const elapsed = performance.now() - start;
  const output = new TextDecoder().decode(stdout) + new TextDecoder().decode(stderr);
  if (expect && !expect.test(output)) {
    throw new Error(`Expected ${expect} from ${command}, got: ${output}`);
  }
  return { elapsed, output };
}

/** The largest resident size of any of the case's processes, where `time` is installed to tell. */
async function peakMemory(w, each) {
  if (!statOf("/usr/bin/time")) return "";
  const isMac = Deno.build.os === "darwin";
  const { output } = await once(w, { ...each, expect: undefined }, [
    "/usr/bin/time",
    ...isMac ? ["-l"] : ["-f", "%M maximum resident"],
  ]);
  return `${
    Math.round(/(\d+) +maximum resident/.exec(output)[1] / (isMac ? 2 ** 20 : 2 ** 10))
  } MB`;
}

/** The case's CPU time with that of its children, which other work on the machine changes less. */
async function cpuTime(w, each) {
  const timed = ["bash", "-c", 'TIMEFORMAT="cpu %3U %3S"; time "$@"', "bash"];
  const [, user, system] = /cpu (\S+) (\S+)\s*$/.exec((await once(w, each, timed)).output);
  return Number(user) + Number(system);
}

export const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/** A case that fires one installed hook. */
export function hookCase(w, script, payload) {
  const command = w.hookCommand(script, payload.hook_event_name);
  return { command, input: JSON.stringify({ session_id: "bench", cwd: w.root, ...payload }) };
}

/** Gives the case's median time, the empty script's, and the median ratio. `each.cpu` adds that of CPU time. */
export async function measure(w, each) {
  const empty = {
    command: `${w.scripts}/deno run --no-config ${w.write(`${w.base}/empty.ts`, "")}`,
  };
  const [times, bases, cpu] = [[], [], []];
  const runs = each.runs ?? RUNS;
  for (let run = runs > 3 ? -2 : 0; run < runs; run++) {
    await each.before?.();
    const [base, time] = [await once(w, empty), await once(w, each)];
    if (run < 0) continue;
    bases.push(base.elapsed);
    times.push(time.elapsed);
    if (!each.cpu) continue;
    await each.before?.();
    cpu.push(await cpuTime(w, each) / await cpuTime(w, empty));
  }
  return {
    time: median(times),
    cpu: median(cpu),
    base: median(bases),
    multiple: median(times.map((taken, run) => taken / bases[run])),
  };
}

export function printTable(title, header, rows) {
  console.log(
    `\n${title}\n\n${
      [
        header,
        header.map(() => "---"),
        ...rows,
      ].map((cells) => `| ${cells.join(" | ")} |`).join("\n")
    }`,
  );
}

/** Prints a row for each case: its median time, that as a multiple of the empty script's, and its memory. */
export async function table(w, title, cases) {
  const rows = [];
  for (const [name, each] of Object.entries(cases)) {
    const { time, base, multiple, cpu } = await measure(w, each);
    await each.before?.();
    const target = each.target ? `${each.target}${multiple > each.target ? " MISSED" : ""}` : "";
    rows.push([
      name,
      `${time.toFixed(0)} ms`,
      `${base.toFixed(0)} ms`,
      multiple.toFixed(2) + (cpu ? ` (CPU ${cpu.toFixed(2)})` : ""),
      await peakMemory(w, each),
      target,
    ]);
  }
  printTable(title, ["Case", "Median", "Empty script", "Multiple", "Peak memory", "Target"], rows);
}

/** Times the same cases in two workspaces, in turn, and prints the median ratio of each pair. */
export async function ratioTable(title, [first, second], target) {
  const rows = [];
  for (const name of Object.keys(first.cases)) {
    const pairs = [];
    for (let run = -2; run < RUNS; run++) {
      const times = new Map();
      for (const side of run % 2 ? [first, second] : [second, first]) {
        await side.cases[name].before?.();
        times.set(side, (await once(side.w, side.cases[name])).elapsed);
      }
      if (run >= 0) pairs.push([times.get(first), times.get(second)]);
    }
    const ratio = median(pairs.map(([a, b]) => b / a));
    const [a, b] = [0, 1].map((at) => `${median(pairs.map((pair) => pair[at])).toFixed(0)} ms`);
    rows.push([
      name,
      a,
      b,
      ratio.toFixed(2),
      `${target}${Number(ratio.toFixed(2)) > target ? " MISSED" : ""}`,
    ]);
  }
  printTable(title, ["Case", first.name, second.name, "Ratio", "Target"], rows);
}
