// The records that the vault holds for projects, as notes and as wiki pages.
import type { Workspace } from "../../workspace/workspace.ts";
import { PROJECTS } from "../records/layout.ts";
import { listProjects } from "../records/project.ts";
import { type MemoryRecord, newestFirst, readRecords } from "../records/record.ts";
import { wikiRecords } from "../wiki/stored.ts";

/** Those of some projects or of all, the newest first. A switch to the wiki hides none. */
export function recordsOf(workspace: Workspace, projects?: string[]): MemoryRecord[] {
  const { env, vault, config } = workspace;
  return (projects ?? listProjects(vault))
    .flatMap((each) => readRecords(vault, `${PROJECTS}/${each}/`, env))
    .concat(config.memory.storage === "wiki" ? wikiRecords(workspace, projects) : [])
    .sort(newestFirst);
}
