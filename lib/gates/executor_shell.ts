// After each of an executor's shell commands: did it run the step's check, and did it write in
// another repo? Hooks only watch. They never run the check themselves.
import { asText } from "../claude/payload.ts";
import type { Reply } from "../claude/reply.ts";
import { checkFolder } from "../evidence/check_command.ts";
import { marksOf } from "../evidence/shell_marks.ts";
import { sitesOf, snapshotSites } from "../evidence/sites.ts";
import { findStrays, remainingStrays, strayText } from "../evidence/strays.ts";
import { readLedger } from "../plans/folder.ts";
import type { Entry } from "../plans/ledger.ts";
import { changePlan } from "../plans/record.ts";
import type { Run } from "../plans/session.ts";
import { isWithin, realTarget } from "../vault/paths.ts";
import { remove } from "../vault/write.ts";
import { openRuns } from "./runs.ts";
import type { Scene } from "../plans/scene.ts";

/** The time from a command's end to this hook's start, at the most. */
const HOOK_DELAY_MS = 3000;

/** Records what the executor's commands changed in other repos. Gives what it has yet to undo. */
export async function watchOtherRepos(
  { workspace, payload }: Scene,
  run: Run,
  ledger: Entry[],
): Promise<string[]> {
  const marks = marksOf(workspace, payload);
  // A mark is older than its command when the command waited at a permission prompt.
  const began = payload.duration_ms
    ? workspace.env.now().getTime() - payload.duration_ms - HOOK_DELAY_MS
    : 0;
  const from = Math.min(...marks.map(({ at, lasting }) => lasting ? at : Math.max(at, began)));
  const sites = sitesOf(workspace, ledger).filter(({ repo }) => !run.repos.includes(repo));
  if (!marks.length || !sites.length) return [];
  const { strays, trees } = await findStrays(
    workspace,
    { id: run.plan, ledger },
    sites,
    run.seen ?? {},
    from,
  );
  run.seen = { ...run.seen, ...trees };
  if (!strays.length) return [];
  const { plan } = await changePlan(
    workspace,
    run.plan,
    () => ({ events: strays.map((stray) => ({ ...stray, note: run.note })) }),
  );
  return remainingStrays(workspace, plan, run.repos);
}

async function watchCheck(
  { workspace, payload }: Scene,
  run: Run,
  ledger: Entry[],
  cwd: string,
): Promise<void> {
  const { tool_input: input, tool_response: response } = payload;
  const named = run.check && payload.tool_name === "Bash" &&
    checkFolder(run.check, asText(input.command), cwd);
  if (!named || input.run_in_background || response.backgroundTaskId) return;
  const sites = sitesOf(workspace, ledger, run.worktrees).filter(({ repo }) =>
    run.repos.includes(repo)
  );
  const own = [...sites, ...workspace.repos.filter(({ name }) => run.repos.includes(name))];
  const folder = realTarget(named);
  // The same words in another repo run that repo's tests.
  if (folder !== workspace.root && !own.some(({ path }) => isWithin(path, folder))) return;
  // The client reports exit 1 from grep, diff, test and the like as a success, with a note.
  const failed = payload.hook_event_name !== "PostToolUse" || response.interrupted ||
    response.returnCodeInterpretation;
  const { [folder]: _, ...earlier } = run.checked ?? {};
  run.checked = {
    ...earlier,
    [folder]: failed
      ? { result: "failed", trees: {} }
      : { result: "passed", trees: await snapshotSites(workspace, sites) },
  };
}

export async function afterShell(scene: Scene): Promise<Reply> {
  const { workspace, session, payload } = scene;
  const run = openRuns(session).find(({ agent, role }) =>
    agent === payload.agent_id && role === "executor"
  );
  if (!run) return {};
  const ledger = await readLedger(workspace, run.plan);
  const mark = marksOf(workspace, payload).find(({ lasting }) => !lasting);
  await watchCheck(scene, run, ledger, mark?.cwd ?? payload.cwd);
  const strays = await watchOtherRepos(scene, run, ledger);
  if (mark && payload.tool_response.backgroundTaskId) {
    Deno.renameSync(mark.path, mark.path.replace(/call-(?=[^/]*$)/, "lasting-"));
  } else if (mark) remove(mark.path);
  return strays.length
    ? {
      context: `vaultgate: ${
        strayText(strays)
      } The step cannot be approved while that remains. Undo it only if your command did it. Otherwise leave it and say so in your report.`,
    }
    : {};
}
