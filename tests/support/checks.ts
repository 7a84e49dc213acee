import { bash, write } from "../../lib/install/simulation/script.ts";
import { underway } from "./workspace.ts";

export const check = (rest = "") => bash(`vaultgate check${rest}`);

/** A plan under way whose first step has the check `command`, if one is given. */
export async function checked(command, steps = { schema: "api" }, options = undefined) {
  const w = await underway(steps, options);
  if (command) w.edit(w.p.steps[0], (text) => `${text}Check: \`${command}\`\n`);
  return Object.assign(w, {
    step: w.p.steps[0],
    script: (text, folder = "api") => write(w.path(`${folder}/t.sh`), `${text}\n`),
    returns: () =>
      w.s.transcript.told.filter(({ text }) => text.includes("Your report is kept")).length,
    /** The result of the latest tool call. */
    last: () => w.s.transcript.calls.at(-1),
  });
}

/** Resolves once the file is there. */
export async function appears(w, path) {
  while (!w.exists(path)) await new Promise((resolve) => setTimeout(resolve, 20));
}

/** Shell text that waits for a file, for a minute at most. */
export const waitFor = (path) =>
  `for i in $(seq 600); do test -e ${path} && break; sleep 0.1; done`;
