// What a citation may mean. People write a path in many ways, and a change that is missed does
// more harm than a false alarm, so every likely meaning is kept.
import { basename } from "@std/path/posix/basename";
import { resolve } from "@std/path/posix/resolve";
import { unlessFailed } from "../../base/errors.ts";
import { absolute, below, findInnermost } from "../../base/paths.ts";
import { fold, normalized } from "../../base/text.ts";
import { repoName } from "../../git/identity.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Anchor, Citation, LineRange } from "./citations.ts";
import { type GitRepo, gitRepos } from "./repos.ts";

/** A file, a folder or some lines that a citation may mean. */
export interface Target {
  /** Its configured name, or as written if it is not on this machine. */
  repo: string;
  /** From the repo's top. Empty for all of it. */
  path: string;
  lines?: LineRange[];
  /** What is there now. */
  found?: "file" | "folder" | "link";
  /** Whether it can be a folder. */
  folders: boolean;
  /** Whether it may start from any folder, as a bare file name does. */
  anywhere?: boolean;
  /** Whether it is a symlink out of every repo, whose destination no commit records. */
  leaves?: boolean;
}

/** A repo that a path with no repo is looked for in. */
export type Home = Pick<Anchor, "repo" | "from">;

type Candidate = Pick<Target, "path" | "lines" | "folders">;

const MAX_LINKS = 40;
const MAX_CUTS = 4;
/** What comes before a colon in `node:fs/promises` or `HEAD:a.ts`. */
const NOT_REPOS =
  /^(?:node|npm|jsr|bun|deno|file|link|data|git|github|docker|mailto|workspace|HEAD|.)$/;

const hasExtension = (path: string): boolean => /[^./]\.[A-Za-z]\w{0,11}$/.test(path);

/** Looks a path up as written, then with accents decomposed. Any span is tried, so errors mean absent. */
function findEntry(path: string): { path: string; info: Deno.FileInfo } | undefined {
  for (const spelling of new Set([path, normalized(path, "NFD")])) {
    const info = unlessFailed(() => Deno.lstatSync(spelling));
    if (info) return { path: spelling, info };
  }
}

/** Each symlink on the way from `folder` along `path`, and then the place where the way ends. */
function followLinks(folder: string, path: string, links = 0): Pick<Target, "path" | "found">[] {
  const [name, ...rest] = path.split("/");
  const entry = findEntry(resolve(folder, name));
  if (!entry) return [{ path: resolve(folder, `./${path}`) }];
  if (entry.info.isSymlink && links < MAX_LINKS) {
    const next = resolve(folder, Deno.readLinkSync(entry.path), ...rest);
    return [{ path: entry.path, found: "link" }, ...followLinks("/", next.slice(1), links + 1)];
  }
  if (rest.length) return followLinks(entry.path, rest.join("/"), links);
  return [{ path: entry.path, found: entry.info.isDirectory ? "folder" : "file" }];
}

/** The path, then the file that it names if the rest is a remark, as in `a.ts:verify` or `a.ts#L`. */
function candidatesOf({ path, lines }: Citation): Candidate[] {
  const cuts = [...path.matchAll(/(?<=.)[:#(,;@?\s]/g)].slice(0, MAX_CUTS);
  return [
    { path, lines, folders: true },
    ...cuts.map(({ index }) => ({ path: path.slice(0, index), folders: false })),
  ];
}

/** The repo in `billing:src/a.ts`, where this machine knows of none by that name. */
function foreignRepo({ path }: Citation): string | undefined {
  const [, name, rest] =
    /^([\p{L}_][\p{L}\p{N}_.-]*):(?!\d+\/)([\p{L}\p{N}_.][^:#=]*)(?:[:#].*)?$/u.exec(path) ?? [];
  if (!name || NOT_REPOS.test(name)) return;
  return /^\S*\//.test(rest) || (hasExtension(rest) && !hasExtension(name)) ? name : undefined;
}

export class Locator {
  readonly repos: GitRepo[];
  /** For each repo, the ways that its folder is written in front of a path. */
  private readonly prefixes = new Map<string, string[]>();
  /** The one name of each repo, by each folded name that a note may give it. */
  private readonly names = new Map<string, string>();
  private readonly known = new Map<string, Target[]>();

  constructor(readonly workspace: Workspace) {
    this.repos = gitRepos(workspace);
    const { root } = workspace;
    for (const { name, path } of [...this.repos, ...workspace.repos]) {
      const forms = [path, (root && below(root, path)) || name, name, basename(path)];
      this.prefixes.getOrInsert(name, []).push(...forms);
      this.names.getOrInsert(fold(name), name);
    }
    for (const { name, workTree } of this.repos) {
      this.names.getOrInsert(fold(repoName(workTree)), name);
    }
  }

  /** Whether a repo of that name is configured or checked out here. */
  isRepo(name: string): boolean {
    return this.names.has(fold(name));
  }

  /** The one name for a repo, however a note writes it. */
  nameOf(written: string): string {
    return this.names.get(fold(written)) ?? fold(written);
  }

  /** The targets that a citation may mean. Many notes cite the same files, so they are cached. */
  targetsOf(citation: Citation, written: Home[]): Target[] {
    const homes = written.map(({ repo, from }) => ({ repo: this.nameOf(repo), from }));
    const key = JSON.stringify([citation.text, citation.repo, homes]);
    return this.known.getOrInsertComputed(key, () => {
      const targets: Target[] = [];
      for (const candidate of candidatesOf(citation)) {
        if (!citation.repo) targets.push(...this.inAnyRepo(homes, candidate));
        else targets.push(...this.inHome({ repo: this.nameOf(citation.repo) }, candidate));
        if (targets.some(({ found }) => found === "file")) return targets;
      }
      const foreign = !citation.repo && foreignRepo(citation);
      if (foreign) targets.push({ repo: foreign, path: citation.path, folders: true });
      return targets;
    });
  }

  private inHome({ repo, from }: Home, candidate: Candidate): Target[] {
    const { path } = candidate;
    const fromTop = resolve("/", path).slice(1);
    // `/docs` is more often a URL than a folder.
    const folders = candidate.folders && !path.startsWith("/");
    const top = fromTop ? this.at(repo, { ...candidate, path: fromTop, folders }) : [];
    const isLoose = !path.startsWith("/") && (hasExtension(path) || path.includes("/"));
    if (top.length && isLoose && !top[0].found) top[0].anywhere = true;
    const near = from && fromTop && below("/repo", resolve(`/repo/${from}`, path));
    return near ? [...top, ...this.at(repo, { ...candidate, path: near })] : top;
  }

  private inAnyRepo(homes: Home[], candidate: Candidate): Target[] {
    const own = homes.flatMap((home) => this.inHome(home, candidate));
    const isOwn = own.some(({ found }) => found);
    const isAbsolute = /^~?\//.test(candidate.path);
    const path = absolute("/", candidate.path, this.workspace.env.home);
    const names = new Set([...this.prefixes.keys(), ...homes.map(({ repo }) => repo)]);
    const prefixed = [...names].flatMap((repo) => {
      const rests = (this.prefixes.get(repo) ?? [repo]).flatMap((prefix) => {
        const folder = `${resolve("/", prefix)}/`;
        // An absolute path may be another machine's, where the repo's folder is somewhere else.
        const at = path.indexOf(folder);
        return at === 0 || (isAbsolute && at > 0) ? path.slice(at + folder.length) : [];
      });
      const targets = [...new Set(rests)].flatMap((rest) =>
        this.at(repo, { ...candidate, path: rest })
      );
      if (homes.some((home) => home.repo === repo)) return targets;
      const isMeant = targets.some(({ found }) => found) || (!isAbsolute && hasExtension(path));
      return isMeant && !isOwn ? targets : [];
    });
    return [...own, ...prefixed];
  }

  /** A path in a repo, and each symlink that it leads through. */
  private at(name: string, candidate: Candidate): Target[] {
    const repo = this.repos.find((each) => each.name === name);
    if (!repo) return [{ ...candidate, repo: name }];
    // Two repos may share a work tree, and a path in both belongs to the one that was named.
    const others = this.repos.filter(({ workTree }) => workTree.root !== repo.workTree.root);
    const holderOf = (path: string): GitRepo | undefined =>
      findInnermost([repo, ...others], path) ?? findInnermost(this.repos, path);
    const places = followLinks(repo.path, candidate.path);
    const leaves = !holderOf(places.at(-1)!.path);
    return places.toReversed().flatMap(({ path, found }) => {
      const holder = holderOf(path);
      if (!holder) return [];
      return {
        repo: holder.name,
        path: normalized(below(holder.path, path)!),
        lines: found === "link" ? undefined : candidate.lines,
        found: found === "folder" && !candidate.folders ? undefined : found,
        folders: candidate.folders,
        leaves,
      };
    });
  }
}
