// An editable install (`pip install -e`) makes Python import a project from one folder. If that is
// the person's checkout, a check in a worktree passes on code that it has not tested.
import { resolve } from "@std/path/posix/resolve";
import { personsVariables } from "../base/environment.ts";
import { isWithin } from "../base/paths.ts";
import { runAsPerson } from "../base/programs.ts";
import { splitLines } from "../base/text.ts";
import { hideValues } from "../base/variables.ts";
import { parseShell } from "../claude/shell.ts";
import { checkoutsIn } from "../evidence/checkouts/checkouts.ts";
import { findOwnVirtualEnv, withOwnVirtualEnv } from "../evidence/checks/variables.ts";
import { gitLines } from "../git/run.ts";
import type { Plan } from "../plans/state/plan.ts";
import { CONFIG_FILE, type Workspace } from "../workspace/workspace.ts";
import type { OwnWorktree } from "./layout.ts";

const VIRTUAL_ENV_CURE: string =
  `Give the repo a "setup" in ${CONFIG_FILE} that makes a .venv, such as ` +
  "`python3 -m venv .venv && .venv/bin/pip install -e . pytest`. Checks and agents then use that.";

/** Prints the folders outside its own environment that Python imports from. It imports nothing from them. */
const LIST_SOURCES = `import sys
paths = [path for path in sys.path if path]
own = (sys.prefix, sys.base_prefix)
sys.path[:] = [path for path in paths if path.startswith(own)]
import json, os
from importlib.metadata import distributions
from urllib.parse import unquote, urlparse
origins = [json.loads(each.read_text("direct_url.json") or "{}") for each in distributions(path=paths)]
editable = [each["url"] for each in origins if each.get("dir_info", {}).get("editable")]
for path in paths + [unquote(urlparse(url).path) for url in editable]:
    if not path.startswith(own): print(os.path.realpath(path))`;

/** A command that begins so does not import the project. */
const NO_IMPORTS =
  /^(\w+=\S* )*(ruff|black|isort|flake8|uv|git|cd|set|export|true|test|echo|rm|mkdir|head|tail|tee|grep)( |$)/;
/** One that has this says for itself where its imports come from. */
const OWN_IMPORTS = /(^| )(PYTHONPATH=|(uv run|[tn]ox)( |$)|(\.\/)?\.?venv\/bin\/)/;
/** After one of these, every command of the line does. */
const SETS_IMPORTS = /^(export (\S+ )*PYTHONPATH=|(\.|source) \S*bin\/activate$)/;
/** Installs the project into whichever environment is on the PATH. */
const INSTALLS_PROJECT = /^(pip3?|python3? -m pip) install (\S+ )*(-e|--editable|\.\/?(\[| |$))/;

/** The commands of a line, up to the first that says where all later ones import from. */
function listDefaultCommands(line: string): string[] {
  const commands = parseShell(line).map(({ words }) => words.join(" "));
  const end = commands.findIndex((each) => SETS_IMPORTS.test(each));
  return end < 0 ? commands : commands.slice(0, end);
}

/** Whether a command of the check may import the project from wherever `python3` does. */
export function usesDefaultImports(check: string): boolean {
  return listDefaultCommands(check).some((each) =>
    !NO_IMPORTS.test(each) && !OWN_IMPORTS.test(each)
  );
}

/** The folders outside its environment that a command in `folder` would import from. */
async function listSources(workspace: Workspace, folder: string): Promise<string[]> {
  const variables = withOwnVirtualEnv(workspace, folder, personsVariables());
  const words = ["python3", "-B", "-c", LIST_SOURCES];
  return splitLines((await runAsPerson(words, { cwd: folder, variables })).stdout);
}

/** The first of those folders that is in one of the person's checkouts, and not in the worktree at `root`. */
function findPersonsSource(sources: string[], root: string, hosts: string[]): string | undefined {
  return sources.find((path) =>
    !isWithin(root, path) && hosts.some((host) => isWithin(host, path))
  );
}

/** Says so if a set-up would install a worktree where the person has installed their checkout. */
export async function explainWrongInstall(
  workspace: Workspace,
  { root, host }: OwnWorktree,
  folder: string,
  command: string,
): Promise<string | undefined> {
  if (!listDefaultCommands(command).some((each) => INSTALLS_PROJECT.test(each))) return;
  const sources = await listSources(workspace, folder);
  if (!findPersonsSource(sources, root, [host.root])) return;
  return `\`${hideValues(command)}\` would make your Python environment import the worktree in ` +
    `place of your checkout. ${VIRTUAL_ENV_CURE}`;
}

/** Says which of the plan's checks could import the person's checkout in place of the worktrees, if any could. */
export async function explainWrongImports(
  workspace: Workspace,
  { steps }: Plan,
  worktrees: OwnWorktree[],
): Promise<string | undefined> {
  const { config, env } = workspace;
  const hosts = worktrees.map(({ host }) => host.root);
  for (const { root, repos, options } of worktrees) {
    for (const { repo, folder } of checkoutsIn(workspace, undefined, repos)) {
      const own = steps.filter((step) => step.repos.includes(repo));
      const check = [config.checks[repo], ...own.map(({ check }) => check)]
        .find((command) => command && usesDefaultImports(command));
      if (!check || !(await gitLines(["ls-files", "*.py"], options)).length) continue;
      const place = resolve(root, folder);
      const sources = await listSources(workspace, place);
      const source = findPersonsSource(sources, root, hosts);
      if (source) {
        return `Python imports from "${source}" in your checkout, so \`${hideValues(check)}\` ` +
          `may test that and not the worktree. ${VIRTUAL_ENV_CURE}`;
      }
      const hasWorktree = sources.some((path) => isWithin(workspace.worktrees, path));
      if (hasWorktree && !findOwnVirtualEnv(workspace, place)) {
        env.warn(
          "A command has installed a worktree into your Python environment, so install your project " +
            `there again after the run. ${VIRTUAL_ENV_CURE}`,
        );
      }
    }
  }
}
