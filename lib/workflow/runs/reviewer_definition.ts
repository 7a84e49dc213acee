// A plan is judged by the reviewer that it began with, until the person accepts another.
import { digest } from "../../base/digest.ts";
import { Refusal } from "../../base/errors.ts";
import { readObject } from "../../base/json.ts";
import { agentFiles, FORMER_HASHES, isUnedited, wordingHash } from "../../claude/agent_files.ts";
import type { Role } from "../../ledger/events.ts";
import { overrideFor } from "../../plans/state/advice.ts";
import type { Plan } from "../../plans/state/plan.ts";
import { INSTALL_FOLDER } from "../../workspace/data_folder.ts";
import { readManifest } from "../../workspace/manifest.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { gatedAgent } from "./roles.ts";

/** Stands for any version that `init` installed, so that an upgrade does not count as a change. */
const STOCK = "stock";

export interface ReviewerDefinition {
  hash: string;
  /** What a plan from before an upgrade recorded for the same definition. */
  formerHash?: string;
  /** The files that define it. */
  paths: string[];
}

export async function reviewerDefinition({ root, env }: Workspace): Promise<ReviewerDefinition> {
  if (!root) return { hash: STOCK, paths: [] };
  const files = agentFiles(root, env, (name) => gatedAgent(name)?.role === "reviewer");
  const paths = files.map(({ path }) => path);
  const stock = Object.entries(readManifest(root)?.templates ?? {})
    .find(([path]) => path.endsWith("agents/reviewer.md"))?.[1];
  const unedited = await Promise.all(files.map(({ text }) => isUnedited(text, stock)));
  if (files.length && unedited.every(Boolean)) return { hash: STOCK, paths };
  const former = readObject(`${root}/${INSTALL_FOLDER}/${FORMER_HASHES}`) ?? {};
  const hashes = await Promise.all(files.map(({ text }) => wordingHash(text)));
  const combine = (all: unknown[]): Promise<string> => digest([...new Set(all)].sort().join());
  return {
    hash: await combine(hashes),
    formerHash: await combine(hashes.map((hash) => former[hash] ?? hash)),
    paths,
  };
}

export function isReviewerChanged(
  { history }: Plan,
  { hash, formerHash }: ReviewerDefinition,
): boolean {
  return ![undefined, hash, formerHash].includes(history.reviewer);
}

export function quoteReviewerPaths({ paths }: ReviewerDefinition): string {
  return paths.map((path) => `"${path}"`).join(" and ") || "no file";
}

/** Why this reviewer may not judge the plan and what to do about it, or `undefined` when it may. */
export function explainReviewerChange(
  plan: Plan,
  definition: ReviewerDefinition,
): string | undefined {
  if (!isReviewerChanged(plan, definition)) return;
  return `The reviewer has changed since ${plan.id} began: it is now defined by ` +
    `${quoteReviewerPaths(definition)}. Undo that change, or the user can type ` +
    `${overrideFor(plan, "accept")}.`;
}

/** Returns the hash to record with a dispatch, or refuses if the reviewer has changed. */
export async function reviewerForDispatch(
  workspace: Workspace,
  plan: Plan,
  role: Role,
): Promise<string | undefined> {
  const isPinned = plan.history.reviewer !== undefined;
  if (isPinned && role !== "reviewer") return;
  const definition = await reviewerDefinition(workspace);
  const fault = explainReviewerChange(plan, definition);
  if (fault) throw new Refusal(`Cannot start the reviewer. ${fault}`);
  return definition.hash;
}
