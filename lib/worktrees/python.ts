// An editable install (`pip install -e`) makes Python import a project from one folder. If that is
// the person's checkout, a check in a worktree passes on code that it has not tested.
import { isWithin } from "../base/paths.ts";
import { runAsPerson } from "../base/programs.ts";
import { splitLines } from "../base/text.ts";
import { hideValues } from "../base/variables.ts";
import { parseShell } from "../claude/shell.ts";
import { findOwnVirtualEnv } from "../evidence/checks/virtual_env.ts";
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

/** A command that begins so does not import the project, or says for itself where from. */
const OWN_IMPORTS =
  /^((\w+=\S* )*(PYTHONPATH=|(uv run|[tn]ox|ruff|black|isort|flake8|cd|true)( |$)|(\.\/)?\.?venv\/bin\/))/;
/** After one of these, every command of the line does. */
const SETS_IMPORTS = /^(export PYTHONPATH=|(\.|source) \S*bin\/activate$)/;

/** Whether a command of the check may import the project from wherever `python3` does. */
export function usesDefaultImports(check: string): boolean {
  const commands = parseShell(check).map(({ words }) => words.join(" "));
  const first = commands.find((each) => !OWN_IMPORTS.test(each));
  return first !== undefined && !SETS_IMPORTS.test(first);
}

/** Says which of the plan's checks could import the person's checkout in place of the worktrees, if any could. */
export async function explainWrongImports(
  workspace: Workspace,
  { steps }: Plan,
  worktrees: OwnWorktree[],
): Promise<string | undefined> {
  const { config, env } = workspace;
  for (const { root, repos, options } of worktrees) {
    const own = steps.filter((step) => step.repos.some((repo) => repos.includes(repo)));
    const check = [...repos.map((repo) => config.checks[repo]), ...own.map(({ check }) => check)]
      .find((command) => command && usesDefaultImports(command));
    if (!check || findOwnVirtualEnv(workspace, root)) continue;
    if (!(await gitLines(["ls-files", "*.py"], options)).length) continue;
    const { stdout } = await runAsPerson(["python3", "-B", "-c", LIST_SOURCES], { cwd: root });
    const source = splitLines(stdout).find((path) =>
      !isWithin(root, path) && worktrees.some(({ host }) => isWithin(host.root, path))
    );
    if (source) {
      return `Python imports from "${source}" in your checkout, so \`${hideValues(check)}\` ` +
        `may test that and not the worktree. ${VIRTUAL_ENV_CURE}`;
    }
    if (splitLines(stdout).some((path) => isWithin(workspace.worktrees, path))) {
      env.warn(
        "A command has installed a worktree into your Python environment, so install your project " +
          `there again after the run. ${VIRTUAL_ENV_CURE}`,
      );
    }
  }
}
