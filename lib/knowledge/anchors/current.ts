// The anchors for a note that describes the code as it is now.
import { below } from "../../base/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Anchor, type Citation, formatAnchor } from "./citations.ts";
import { type CitationFinding, compareWithAnchors } from "./compare.ts";
import { affects } from "./history.ts";
import { rangeAfter } from "./line_edits.ts";
import type { Home, Locator, Place } from "./places.ts";
import { type GitRepo, headOf, repoNamed } from "./repos.ts";

/** The value of the `anchor` field. */
export function anchorField(anchors: Anchor[]): string | string[] {
  return anchors.length === 1 ? formatAnchor(anchors[0]) : anchors.map(formatAnchor);
}

/** A citation's places that exist. A folder counts only if it is written with a slash. */
function existingPlaces(locator: Locator, citation: Citation, homes: Home[]): Place[] {
  return locator.placesOf(citation, homes).filter(({ found }) =>
    found === "file" || (found === "folder" && citation.text.includes("/"))
  );
}

/**
 * The repos whose files are cited. A path with no repo is looked for in `home`, from its top and
 * from `cwd`. With no home, it counts if just one repo has it.
 */
export function citedRepos(
  locator: Locator,
  citations: Citation[],
  home: GitRepo | undefined,
  cwd: string,
): Home[] {
  const top = home ? [{ repo: home.name }] : [];
  const near = home && { repo: home.name, from: below(home.path, cwd) };
  const everywhere = locator.repos.map(({ name }) => ({ repo: name }));
  const cited = new Map<string, Home>();
  for (const citation of citations) {
    let places = existingPlaces(locator, citation, top);
    if (near?.from && existingPlaces(locator, citation, [near]).length > places.length) {
      cited.set(near.repo, near);
    }
    if (!home && !places.length) {
      places = existingPlaces(locator, citation, everywhere);
      if (new Set(places.map(({ repo }) => repo)).size > 1) continue;
    }
    for (const { repo } of places) cited.getOrInsert(repo, { repo });
  }
  return [...cited.values()];
}

function linesDiffer({ place, changes }: CitationFinding): boolean {
  return changes.some((change) =>
    change.kind === "modified" && place.lines &&
    (affects(change, place) ||
      place.lines.some((range) => rangeAfter(change.edits!, range)[0] !== range[0]))
  );
}

/** Each repo's current commit, marked dirty where cited lines are not that commit's lines. */
export async function currentAnchors(
  workspace: Workspace,
  locator: Locator,
  homes: Home[],
  citations: Citation[],
): Promise<Anchor[]> {
  const anchors = await Promise.all(homes.map(async ({ repo, from }) => {
    return { repo, from, commit: await headOf(repoNamed(locator.repos, repo)!, workspace) };
  }));
  const ranged = citations.filter(({ lines }) => lines);
  if (!ranged.length || !anchors.length) return anchors;
  const note = { anchors, sections: [{ heading: "", citations: ranged }] };
  const found = await compareWithAnchors(workspace, locator, [note]);
  const findings = ranged.flatMap((citation) => found.findings(citation, anchors));
  const dirty = new Set(findings.filter(linesDiffer).map(({ anchor }) => anchor));
  for (const { repo } of anchors.filter((anchor) => dirty.has(anchor))) {
    workspace.env.warn(
      `The note cites lines of ${repo} that uncommitted edits have changed or moved, so whole ` +
        'files count. Commit the edits, then run "vaultgate anchor:stamp" on it.',
    );
  }
  return anchors.map((anchor) => ({
    ...anchor,
    dirty: dirty.has(anchor) || found.problemWith(anchor) !== undefined,
  }));
}
