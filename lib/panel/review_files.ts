// The review files: `<Claude Code's folder>/plan-reviews/<slug>/round-N/<agent>-<index>.md`.
import { claudeHome } from "../base/environment.ts";
import { realTarget } from "../base/paths.ts";
import { entryNames, folderNames, readLenient } from "../base/read.ts";
import { createNote } from "../base/write.ts";
import { CRITIC } from "../claude/agents.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Receipt } from "./receipts.ts";
import { parseReview } from "./review.ts";

export function reviewsFolder({ env }: Workspace): string {
  return realTarget(`${claudeHome(env)}/plan-reviews`);
}

/** The plan's round folders, by number from the lowest. */
export function roundFolders(
  workspace: Workspace,
  slug: string,
): { number: number; path: string }[] {
  const folder = `${reviewsFolder(workspace)}/${slug}`;
  return folderNames(folder).filter((name) => /^round-\d{1,9}$/i.test(name))
    .map((name) => ({ number: Number(name.slice("round-".length)), path: `${folder}/${name}` }))
    .sort((a, b) => a.number - b.number);
}

/** The reviews in a round's folder, as they are written. */
export function writtenReviews({ env }: Workspace, folder: string): Receipt[] {
  return entryNames(folder).filter((file) => /^[^.].*\.md$/i.test(file))
    .map((file) => ({ file, ...parseReview(readLenient(`${folder}/${file}`, env) ?? "") }));
}

/** Saves a review under the first free name, and gives that. The caller holds the panel's lock. */
export function saveReview(
  workspace: Workspace,
  slug: string,
  round: number,
  extension: "md" | "txt",
  text: string,
): string {
  const folder = `${reviewsFolder(workspace)}/${slug}/round-${round}`;
  const taken = entryNames(folder).map((name) => name.replace(/\..*/, ""));
  let index = 1;
  while (taken.includes(`${CRITIC}-${index}`)) index++;
  const name = `${CRITIC}-${index}.${extension}`;
  createNote(`${folder}/${name}`, text);
  return name;
}
