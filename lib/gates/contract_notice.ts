// Tells an executor, at its first edit of a file that a contract cites, who else relies on it.
import { cites } from "../anchors/citations.ts";
import { changeSession, type Run } from "../plans/session.ts";
import type { Scene } from "./scene.ts";

export function contractNotice(
  { workspace, payload }: Scene,
  run: Run,
  repo: string,
  file: string,
): Promise<string | undefined> | undefined {
  const hits = run.reliances!.filter((each) =>
    each.repo === repo && cites(each.path, file.normalize("NFC"))
  );
  const key = `${repo}:${file}`;
  if (!hits.length || run.told?.includes(key)) return;
  return changeSession(workspace, payload.session_id, ({ runs }) => {
    (runs.find(({ id }) => id === run.id)!.told ??= []).push(key);
    const others = [...new Set(hits.flatMap((hit) => hit.others))].join(" and ") || "Another repo";
    const contracts = [...new Set(hits.map(({ contract }) => contract))].join(", ");
    return `vaultgate: ${others} relies on ${key}. Keep to the contract, or report that it must change: ${contracts}`;
  });
}
