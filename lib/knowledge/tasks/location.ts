// Where a project's task list is: in the vault that obsidian-wiki uses if it has one, else in ours.
import type { Environment } from "../../base/environment.ts";
import { absolute, realTarget, vaultPath } from "../../base/paths.ts";
import { CONFIG_LIMIT, isFolder, readText, statOf } from "../../base/read.ts";
import { fold, splitLines } from "../../base/text.ts";
import { requireGrantable, requireVault, type Workspace } from "../../workspace/workspace.ts";

const CONFIG = ".obsidian-wiki/config";
const SETTING = /^\s*(?:export\s+)?OBSIDIAN_VAULT_PATH\s*=(.*)$/;

/** Its paths are absolute. */
export interface TaskList {
  project: string;
  path: string;
  /** Where its finished tasks go. */
  done: string;
  /** Whether it is in the other vault. */
  foreign: boolean;
}

/** The value as a shell would read it. One with no quotes may hold spaces, as in a `.env` file. */
function valueOf(text: string, home: string): string {
  const expanded = (part: string): string =>
    part.replace(/\\([\\"'$` ~])|\$HOME\b|\$\{HOME\}/g, (_, escaped?: string) => escaped ?? home);
  return text.replace(
    /["“]((?:[^"”\\]|\\.)*)["”]|['‘]([^'’]*)['’]|\s#.*|((?:[^"'“‘\s\\]|\\.)+)/g,
    (_, double?: string, single?: string, bare?: string) =>
      single ?? expanded(double ?? bare ?? ""),
  ).trim();
}

/** The `projects` folder of the vault that `~/.obsidian-wiki/config` names, if it names one. */
export function foreignProjects(env: Environment): string | undefined {
  if (!env.home) return;
  const config = `${env.home}/${CONFIG}`;
  const setting = splitLines(readText(config, CONFIG_LIMIT) ?? "")
    .flatMap((line) => SETTING.exec(line)?.[1] ?? []).at(-1);
  const value = setting && valueOf(setting.trim(), env.home);
  if (!value) return;
  const vault = absolute("/", value, env.home);
  if (/^(\/|~(\/|$))/.test(value) && isFolder(vault)) return realTarget(`${vault}/projects`);
  env.warn(
    `"${config}" names the vault "${value}", which is not the full path of a folder. Its task lists are not used.`,
  );
}

export function taskList(workspace: Workspace, project: string): TaskList {
  const name = fold(project).replace(/[\s_]/g, "-");
  const other = foreignProjects(workspace.env);
  const foreign = other !== undefined && statOf(`${other}/${name}/tasks.md`) !== undefined;
  const root = foreign ? requireGrantable(other) : requireVault(workspace);
  const folder = foreign ? name : `projects/${name}`;
  return {
    project,
    path: vaultPath(root, `${folder}/tasks.md`),
    done: vaultPath(root, `${folder}/tasks-done.md`),
    foreign,
  };
}
