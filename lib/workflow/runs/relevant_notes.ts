// What an executor or a reviewer is told from memory when it starts.
import { warnOnFailure } from "../../base/errors.ts";
import { below } from "../../base/paths.ts";
import { savedPacket } from "../../evidence/packets/saved.ts";
import { gitRepos } from "../../knowledge/anchors/repos.ts";
import { listNotes, notesCiting } from "../../knowledge/memory/cited_notes.ts";
import { whereMemoryIs } from "../../knowledge/memory/whereabouts.ts";
import { memoryRoot } from "../../knowledge/records/layout.ts";
import { updateIndexIfDue } from "../../knowledge/search/candidates.ts";
import { offerText } from "../../knowledge/search/listing.ts";
import { search } from "../../knowledge/search/search.ts";
import { textOf, titleOf } from "../../markdown/sections.ts";
import { stepSlug } from "../../plans/notes/files.ts";
import { loadPlan } from "../../plans/store/load.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Run } from "./run.ts";

const OFFERED = 3;
const LESSONS = 5;

async function notesForStep(workspace: Workspace, run: Run): Promise<string> {
  const plan = await loadPlan(workspace, run.plan);
  const step = plan.steps.find(({ key }) => key === run.note);
  if (!step) return "";
  const asked = step.planned.map((part) => textOf(part.lines)).join("\n")
    .replace(/^[^\w\n]{0,20}(?:(?:target )?repos?|check)[^\w\n]{0,20}:.*$|done when/gim, "");
  const query = [titleOf(step.note), stepSlug(step.key), asked, plan.title].join("\n");
  const root = memoryRoot(workspace);
  const request = { query, limit: OFFERED, knowledge: true, hurry: true };
  const found = await search(workspace, root, request);
  return offerText("Notes that may bear on your step", found, root);
}

async function lessonsForPacket(workspace: Workspace, run: Run): Promise<string> {
  const repos = gitRepos(workspace);
  const files = (savedPacket(workspace, run.plan, run.id)?.listed ?? []).flatMap((listed) => {
    const repo = repos.find(({ name }) => name === listed.repo);
    const file = repo && below(repo.path, `${repo.workTree.root}/${listed.path}`);
    return file ? { repo, file } : [];
  });
  if (!files.length) return "";
  const root = memoryRoot(workspace);
  await updateIndexIfDue(workspace, root);
  const paths = notesCiting(workspace, root, files, ({ isMistake }) => isMistake);
  const lessons = await listNotes(workspace, root, paths, LESSONS);
  return offerText("Earlier mistakes in the files of your packet", lessons, root);
}

/** Returns what a run's agent is told from memory. A failure is only a warning. */
export async function offeredNotes(workspace: Workspace, run: Run): Promise<string> {
  if (workspace.config.memory.storage === "disabled") return "";
  const offer = run.role === "executor" ? notesForStep : lessonsForPacket;
  const lead = `Cannot offer the ${run.role} any notes.`;
  const where = warnOnFailure(workspace.env, lead, () => whereMemoryIs(workspace));
  const notes = await warnOnFailure(workspace.env, lead, () => offer(workspace, run));
  return [where, notes].filter(Boolean).join("\n");
}
