// An editable install (`pip install -e`) makes Python import a project from one folder. If that is
// the person's checkout, a check in a worktree passes on code that it has not tested.
import { isWithin } from "../base/paths.ts";
import { runAsPerson } from "../base/programs.ts";
import { splitLines } from "../base/text.ts";
import { hideValues } from "../base/variables.ts";
import { gitLines } from "../git/run.ts";
import type { Plan } from "../plans/state/plan.ts";
import { CONFIG_FILE, type Workspace } from "../workspace/workspace.ts";
import type { OwnWorktree } from "./layout.ts";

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

/** A check with one of these says for itself where its imports come from. */
const OWN_IMPORTS = /(^|[\s;&|(])(uv run|[tn]ox\b|PYTHONPATH=|(\.\/)?\.?venv\/bin\/)/;

/** Says which of the plan's checks could import the person's checkout in place of the worktrees, if any could. */
export async function explainWrongImports(
  { config }: Workspace,
  { steps }: Plan,
  worktrees: OwnWorktree[],
): Promise<string | undefined> {
  for (const { root, repos, options } of worktrees) {
    const own = steps.filter((step) => step.repos.some((repo) => repos.includes(repo)));
    const check = [...repos.map((repo) => config.checks[repo]), ...own.map(({ check }) => check)]
      .find((command) => command && !OWN_IMPORTS.test(command));
    if (!check || !(await gitLines(["ls-files", "*.py"], options)).length) continue;
    const { stdout } = await runAsPerson(["python3", "-B", "-c", LIST_SOURCES], { cwd: root });
    const source = splitLines(stdout).find((path) =>
      !isWithin(root, path) && worktrees.some(({ host }) => isWithin(host.root, path))
    );
    if (!source) continue;
    return `Python imports from "${source}" in your checkout, so \`${
      hideValues(check)
    }\` may test that and not the worktree. ` +
      `Start the check, in ${CONFIG_FILE} or its step, with PYTHONPATH=src or wherever the packages are, ` +
      "or have it use an environment in the worktree.";
  }
}
