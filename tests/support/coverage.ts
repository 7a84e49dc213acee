// Starting points for the tests of what is covered.
import { bash, type Move, type ToolMove, write } from "../../lib/install/simulation/script.ts";
import {
  execute,
  type Json,
  type PlanPaths,
  play,
  promptOfReview,
  review,
  type Scratch,
  type Underway,
  underway,
} from "./workspace.ts";

export const LONG = Array.from({ length: 40 }, (_, at) => `line ${at}\n`).join("");

export async function approved(): Promise<Underway> {
  const w = await underway({ schema: "api" });
  await play(w.s, execute(w.p.steps[0], write(w.path("api/a.js"), "a\n")), review(w.p.steps[0]));
  return w;
}

/** Gives the repo an origin, and a teammate's clone of it outside the workspace. */
export async function withUpstream(
  w: Scratch,
  repo: string,
): Promise<(change: () => void) => Promise<void>> {
  w.write(`${repo}/shared.js`, LONG);
  await w.commit(repo);
  await w.git(".", "clone", "-q", "--bare", repo, "../origin.git");
  await w.git(repo, "remote", "add", "origin", `${w.base}/origin.git`);
  await w.git(".", "clone", "-q", "../origin.git", "../theirs");
  return async (change) => {
    change();
    await w.commit("../theirs");
    await w.git("../theirs", "push", "-q");
  };
}

/** Has the session make a plan with `plan:new`, and sets `w.p`. `steps` are like `schema:api`. */
export async function planned(
  w: Scratch & Partial<Underway>,
  steps: string[],
  id = "shop/limits",
): Promise<PlanPaths> {
  w.s ??= await w.session();
  await play(
    w.s,
    bash(`vaultgate plan:new ${id} ${steps.map((step) => `--step "${step}:it works"`).join(" ")}`),
  );
  const folder = `${w.vault}/${id.replace("/", "/plans/")}`;
  return w.p = {
    id,
    folder,
    master: `${folder}/00-master-plan.md`,
    ledger: `${folder}/ledger.jsonl`,
    steps: steps.map((step, at) => `${folder}/step-0${at + 1}-${step.split(":")[0]}.md`),
  };
}

/** Approves the plan and runs its first step. Gives the prompt that the step's reviewer got. */
export async function firstPacket(w: Underway, ...moves: Move[]): Promise<string> {
  await play(w.s, review(w.p.master), execute(w.p.steps[0], ...moves));
  return promptOfReview(w, w.p.steps[0]);
}

export function receipts(w: Scratch & { p: PlanPaths }): Json[] {
  return w.read(w.p.ledger).trim().split("\n").map((line) => JSON.parse(line));
}

export function lastReview(w: Scratch & { p: PlanPaths }): Json {
  return receipts(w).findLast(({ kind }) => kind === "review");
}

/** The files that a prompt or a refusal tells a reviewer to read. */
export function partsIn(text: string): string[] {
  return text.match(/(?<=^- )\/.*-part-\d+\.diff/gm) ?? [];
}

export function read(file_path: string, range: { offset?: number; limit?: number } = {}): ToolMove {
  return { tool: "Read", input: { file_path, ...range } };
}
