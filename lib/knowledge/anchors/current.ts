// The anchors for a note that describes the code as it is now.
import { Failure } from "../../base/errors.ts";
import { findGitValue } from "../../git/run.ts";
import { type Anchor, type Citation, formatAnchor } from "./citations.ts";
import { compareWithAnchors, type Finding } from "./compare.ts";
import { rangeAfter, touchesLines } from "./line_edits.ts";
import type { Home, Locator } from "./locator.ts";
import { repoNamed } from "./repos.ts";

/** The value of the `anchor` field. */
export function anchorField(anchors: Anchor[]): string | string[] {
  return anchors.length === 1 ? formatAnchor(anchors[0]) : anchors.map(formatAnchor);
}

function linesDiffer({ target: { lines }, changes }: Finding): boolean {
  return changes.some(({ kind, edits }) =>
    kind === "modified" && lines &&
    (touchesLines(edits, lines) || lines.some((range) => rangeAfter(edits!, range)[0] !== range[0]))
  );
}

/** Each repo's current commit, marked dirty where cited lines are not that commit's lines. */
export async function currentAnchors(
  locator: Locator,
  homes: Home[],
  citations: Citation[] = [],
): Promise<Anchor[]> {
  const { env } = locator.workspace;
  const anchors = await Promise.all(homes.map(async ({ repo, from }): Promise<Anchor> => {
    const { name, path: cwd } = repoNamed(locator.repos, repo)!;
    const commit = await findGitValue(["rev-parse", "--verify", "--short=12", "HEAD"], {
      cwd,
      env,
    });
    if (!commit) throw new Failure(`Cannot anchor to ${name}: it has no commit yet.`);
    return { repo, from, commit };
  }));
  const ranged = citations.filter(({ lines }) => lines);
  if (!ranged.length) return anchors;
  const { findings, problems } = await compareWithAnchors(locator, [{
    anchors,
    citations: ranged,
  }]);
  return anchors.map((anchor) => {
    const isEdited = findings[0].some((each) => each.anchor === anchor && linesDiffer(each));
    if (isEdited) {
      env.warn(
        `The note cites lines of ${anchor.repo} that uncommitted edits have changed or moved, so ` +
          'whole files count. Commit the edits, then run "vaultgate anchor:stamp" on it.',
      );
    }
    return { ...anchor, dirty: isEdited || problems.has(anchor) };
  });
}
