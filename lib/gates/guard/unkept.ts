// The person's files of which no copy can be kept: those that git ignores, large ones and those in LFS.
import { Refusal } from "../../base/errors.ts";
import { absolute, isWithin } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import type { HookCall } from "../../claude/hook.ts";
import {
  type EarlierFiles,
  readEarlierRecord,
  recordedAt,
} from "../../evidence/safety/earlier_files.ts";
import { isRebuilt } from "../../git/ignored.ts";

/** The real paths that a call removes or overwrites, with all that is below them. */
export interface Destruction {
  paths: string[];
  /** Set when only the changes to tracked files go, as with `git reset --hard`. */
  onlyTracked?: boolean;
}

/** An ignored file that would go. Inside an ignored folder, only one from before this turn counts. */
function findIgnored(call: HookCall, ignored: string[], paths: string[]): string | undefined {
  const began = recordedAt(call.workspace, call.payload.session);
  const isOld = (path: string): boolean =>
    Number(statOf(path)?.mtime) <= began && !isRebuilt(path) && !isRebuilt(`${path}/`);
  return ignored.find((own) => paths.some((path) => isWithin(path, own)) && statOf(own)) ??
    paths.find((path) => ignored.some((own) => isWithin(own, path)) && isOld(path));
}

async function explainUnkeptIn(
  call: HookCall,
  root: string,
  { ignored, untracked, modified }: EarlierFiles,
  { paths, onlyTracked }: Destruction,
): Promise<string | undefined> {
  const inRoot = (names: string[]): string[] => names.map((name) => absolute(root, name));
  const hidden = !onlyTracked && findIgnored(call, inRoot(ignored), paths);
  if (hidden) return `"${hidden}" would be lost. Git ignores it, so no copy is kept.`;
  const taken = inRoot([...modified, ...onlyTracked ? [] : untracked])
    .filter((own) => paths.some((path) => isWithin(path, own)) && statOf(own));
  if (!taken.length) return;
  const { LARGE_FILE, listLfsPaths } = await import("../../git/store.ts");
  const large = taken.find((path) => statOf(path)!.size > LARGE_FILE);
  if (large) return `"${large}" would be lost. It is over 4 MiB, so no copy is kept.`;
  const [inLfs] = await listLfsPaths(taken, { cwd: root, env: call.workspace.env });
  if (inLfs) return `"${inLfs}" would be lost. It is in LFS, so no copy is kept.`;
}

/** Says which file of the person's would be gone for good, if any would. */
export async function explainUnkept(
  call: HookCall,
  destructions: Destruction[],
): Promise<string | undefined> {
  const record = readEarlierRecord(call.workspace, call.payload.session);
  for (const destruction of destructions) {
    for (const [root, files] of Object.entries(record)) {
      const loss = await explainUnkeptIn(call, root, files, destruction);
      if (loss) return loss;
    }
  }
}

/** Refuses a subagent such a loss. For the main thread, it gives the question for the person. */
export async function gateUnkept(
  call: HookCall,
  destructions: Destruction[],
): Promise<string | undefined> {
  const loss = await explainUnkept(call, destructions);
  if (!loss || !call.payload.agent) return loss && `vaultgate: ${loss}`;
  throw new Refusal(
    `${loss} It may be the user's only one, so leave it where it is. Edit it, add to it or use ` +
      'another name. If it must go, stop and open your report with "BLOCKED:".',
  );
}
