// An agent's own `git push`, `gh pr create` and `gh pr merge`.
import { Refusal } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { oneLine, someOf } from "../../base/text.ts";
import type { Payload } from "../../claude/payload.ts";
import { gitCall } from "../../git/call.ts";
import { findWorkTree } from "../../git/work_tree.ts";
import { commandFor, nextAdvice } from "../../plans/state/advice.ts";
import { stateOf } from "../../plans/state/state.ts";
import { roleOf } from "../../workflow/runs/roles.ts";
import { readSession, runOf } from "../../workflow/session.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** The folder whose repo the command would publish, if it would publish one. */
function publishedFolder(
  [program, ...words]: string[],
  cwd: string,
  home?: string,
): string | undefined {
  if (words.includes("--help")) return;
  if (program === "gh") {
    const [group, verb] = words.filter((word, at) =>
      !word.startsWith("-") && !/^(-R|--repo)$/.test(words[at - 1])
    );
    return group === "pr" && ["create", "new", "merge"].includes(verb) &&
        !words.includes("--dry-run")
      ? cwd
      : undefined;
  }
  const { folder, args } = gitCall(words, cwd, home);
  return args[0] === "push" && !args.some((word) => /^(-n|--dry-run)$/.test(word))
    ? folder
    : undefined;
}

export async function refusePush(
  words: string[],
  cwd: string,
  payload: Payload,
  workspace: Workspace,
): Promise<void> {
  const folder = publishedFolder(words, cwd, workspace.env.home);
  if (folder === undefined) return;
  const doing = words[0] === "gh" ? "open or merge a pull request" : "push";
  // The same line may be about to write the code that it pushes.
  if (
    runOf(readSession(workspace, payload.session), payload.agent?.id) ||
    (roleOf(payload.agent) && !payload.isStranger)
  ) {
    throw new Refusal(
      `Cannot ${doing}: the work is shipped once it is reviewed. Leave it uncommitted or committed, and report back.`,
    );
  }
  const here = folder.includes("$") ? undefined : findWorkTree(realTarget(folder));
  const all = workspace.repos.flatMap(({ path }) => findWorkTree(path) ?? []);
  // A folder in a variable, or a repo named by its address, may be any of them.
  const isVague = !here ||
    words.some((word) => /^(-R|--repo|--git-dir|https?:.*\/pull\/)/.test(word));
  const { unreviewedIn } = await import("../../evidence/coverage/unmerged.ts");
  for (const workTree of isVague ? all : [here]) {
    const found = await unreviewedIn(
      { ...workspace, env: { ...workspace.env, cwd: workTree.root } },
      workTree,
      words,
    );
    if (!found) continue;
    const state = stateOf(found.plan);
    const next = state.met
      ? `Dispatch the reviewer on "${found.plan.master.path}" for a final review.`
      : nextAdvice(state);
    throw new Refusal(
      `Cannot ${doing}: no approval of ${found.plan.id} covers ${
        oneLine(someOf(found.files, 8))
      }. ${next} ` +
        `\`${
          commandFor(found.plan, "plan:ship")
        }\` pushes what is approved. The user can also push from their own terminal.`,
    );
  }
}
