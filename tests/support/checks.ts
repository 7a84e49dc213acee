import {
  bash,
  type PlayedCall,
  type ToolMove,
  write,
} from "../../lib/install/simulation/script.ts";
import {
  type Scratch,
  type StepRepos,
  type Underway,
  underway,
  type WorkspaceOptions,
} from "./workspace.ts";

export interface Checked extends Underway {
  /** The path of the first step's note. */
  step: string;
  /** Writes `t.sh` in a folder, by default `api`. */
  script(text: string, folder?: string): ToolMove;
  /** Counts the times that an executor was sent back to run its check. */
  returns(): number;
  /** Gives the latest tool call. */
  last(): PlayedCall | undefined;
}

export const check = (rest = ""): ToolMove => bash(`vaultgate check${rest}`);

/** A plan under way whose first step has the check `command`, if one is given. */
export async function checked(
  command?: string,
  steps: StepRepos = { schema: "api" },
  options?: WorkspaceOptions,
): Promise<Checked> {
  const w = await underway(steps, options);
  if (command) w.edit(w.p.steps[0], (text) => `${text}Check: \`${command}\`\n`);
  return Object.assign(w, {
    step: w.p.steps[0],
    script: (text: string, folder = "api") => write(w.path(`${folder}/t.sh`), `${text}\n`),
    returns: () =>
      w.s.transcript.told.filter(({ text }) => text.includes("Your report is kept")).length,
    last: () => w.s.transcript.calls.at(-1),
  });
}

/** Resolves once the file is there. */
export async function appears(w: Scratch, path: string): Promise<void> {
  while (!w.exists(path)) await new Promise((resolve) => setTimeout(resolve, 20));
}

/** Shell text that waits for a file, for a minute at most. */
export const waitFor = (path: string): string =>
  `for i in $(seq 600); do test -e ${path} && break; sleep 0.1; done`;
