// The anchors for a note that describes the code as it is now.
import { Failure } from "../../base/errors.ts";
import { below } from "../../base/paths.ts";
import { tryGit } from "../../git/run.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type Anchor, type Citation, formatAnchor } from "./citations.ts";
import { type CitationFinding, compareWithAnchors } from "./compare.ts";
import { affects } from "./history.ts";
import { rangeAfter } from "./line_edits.ts";
import type { Home, Locator, Target } from "./locator.ts";
import { type GitRepo, repoNamed } from "./repos.ts";

/** The value of the `anchor` field. */
export function anchorField(anchors: Anchor[]): string | string[] {
  return anchors.length === 1 ? formatAnchor(anchors[0]) : anchors.map(formatAnchor);
}

/** A citation's targets that exist. A folder counts only if it is written with a slash. */
function existingTargets(locator: Locator, citation: Citation, homes: Home[]): Target[] {
  return locator.targetsOf(citation, homes).filter(({ found }) =>
    found === "file" || (found === "folder" && citation.text.includes("/"))
  );
}

/**
 * The repos whose files are cited. A path with no repo is looked for in `home`, from its top and
 * from the caller's folder. With no home, it counts if just one repo has it.
 */
export function citedRepos(
  locator: Locator,
  citations: Citation[],
  home?: GitRepo,
): Home[] {
  const { cwd } = locator.workspace.env;
  const top = home ? [{ repo: home.name }] : [];
  const near = home && { repo: home.name, from: below(home.path, cwd) };
  const everywhere = locator.repos.map(({ name }) => ({ repo: name }));
  const cited = new Map<string, Home>();
  for (const citation of citations) {
    let targets = existingTargets(locator, citation, top);
    if (near?.from && existingTargets(locator, citation, [near]).length > targets.length) {
      cited.set(near.repo, near);
    }
    if (!home && !targets.length) {
      targets = existingTargets(locator, citation, everywhere);
      if (new Set(targets.map(({ repo }) => repo)).size > 1) continue;
    }
    for (const { repo } of targets) cited.getOrInsert(repo, { repo });
  }
  return [...cited.values()];
}

function linesDiffer({ target, changes }: CitationFinding): boolean {
  return changes.some((change) =>
    change.kind === "modified" && target.lines &&
    (affects(change, target) ||
      target.lines.some((range) => rangeAfter(change.edits!, range)[0] !== range[0]))
  );
}

/** The repo's current commit, long enough to stay unique. */
async function headOf({ name, workTree }: GitRepo, { env }: Workspace): Promise<string> {
  const options = { cwd: workTree.root, env };
  const { code, stdout } = await tryGit(["rev-parse", "--verify", "--short=12", "HEAD"], options);
  if (code === 0) return stdout.trim();
  throw new Failure(`Cannot anchor to ${name}: it has no commit yet.`);
}

/** Each repo's current commit, marked dirty where cited lines are not that commit's lines. */
export async function currentAnchors(
  locator: Locator,
  homes: Home[],
  citations: Citation[] = [],
): Promise<Anchor[]> {
  const { workspace } = locator;
  const anchors = await Promise.all(homes.map(async ({ repo, from }) => {
    return { repo, from, commit: await headOf(repoNamed(locator.repos, repo)!, workspace) };
  }));
  const ranged = citations.filter(({ lines }) => lines);
  if (!ranged.length || !anchors.length) return anchors;
  const found = await compareWithAnchors(locator, [{ anchors, citations: ranged }]);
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
