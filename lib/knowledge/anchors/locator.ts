// What a citation may mean. People write a path in many ways, and a change that is missed does
// more harm than a false alarm, so every likely meaning is kept.
import { basename } from "@std/path/posix/basename";
import { dirname } from "@std/path/posix/dirname";
import { resolve } from "@std/path/posix/resolve";
import { unlessFailed } from "../../base/errors.ts";
import { absolute, below, isWithin } from "../../base/paths.ts";
import { fold, normalized } from "../../base/text.ts";
import { mainFolder, repoName } from "../../git/identity.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Anchor, Citation, LineRange } from "./citations.ts";
import { type GitRepo, gitRepos, repoAround, repoNamed } from "./repos.ts";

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

/** Each symlink on the way from `root` to `path`, and where it ends. */
function followLinks(
  root: string,
  path: string,
): { links: string[]; end: string; found: Target["found"] } {
  const links: string[] = [];
  const parts = path.split("/");
  let end = root;
  let found: Target["found"] = "folder";
  while (parts.length) {
    const next = resolve(end, parts.shift()!);
    const entry = findEntry(next);
    if (!entry) return { links, end: resolve(next, parts.join("/")), found: undefined };
    if (entry.info.isSymlink && links.length < MAX_LINKS) {
      const leadsTo = Deno.readLinkSync(entry.path);
      links.push(entry.path);
      parts.unshift(...leadsTo.split("/"));
      end = leadsTo.startsWith("/") ? "/" : dirname(entry.path);
    } else {
      end = entry.path;
      found = entry.info.isDirectory ? "folder" : "file";
    }
  }
  return { links, end, found };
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
  private readonly names = new Map<string, string>();
  private readonly known = new Map<string, Target[]>();

  constructor(readonly workspace: Workspace) {
    this.repos = gitRepos(workspace);
    const { root } = workspace;
    for (const { name, path } of [...workspace.repos, ...this.repos]) {
      const forms = [path, (root && below(root, path)) || name, name, basename(path)];
      this.prefixes.set(name, [...new Set([...this.prefixes.get(name) ?? [], ...forms])]);
    }
    for (const { name, path, workTree } of this.repos) {
      this.prefixes.get(name)!.push(resolve(mainFolder(workTree), below(workTree.root, path)!));
    }
  }

  /** Whether a repo of that name is configured or checked out here. */
  isRepo(name: string): boolean {
    return [...this.prefixes.keys(), ...this.repos.map(({ workTree }) => repoName(workTree))]
      .some((each) => fold(each) === fold(name));
  }

  /** The one name for a repo, however a note writes it. */
  nameOf(written: string): string {
    return this.names.getOrInsertComputed(written, () =>
      repoNamed(this.repos, written)?.name ??
        [...this.prefixes.keys()].find((name) => fold(name) === fold(written)) ?? fold(written));
  }

  /** The targets that a citation may mean. They are cached, so callers can use them as map keys. */
  targetsOf(citation: Citation, homes: Home[]): Target[] {
    const homeKeys = homes.map(({ repo, from }) => [repo, from]);
    const key = JSON.stringify([citation.text, citation.repo, homeKeys]);
    return this.known.getOrInsertComputed(key, () => {
      const named = homes.map(({ repo, from }) => ({ repo: this.nameOf(repo), from }));
      const targets: Target[] = [];
      for (const candidate of candidatesOf(citation)) {
        if (!citation.repo) targets.push(...this.inAnyRepo(named, candidate));
        else targets.push(...this.inHome({ repo: this.nameOf(citation.repo) }, candidate));
        if (targets.some(({ found }) => found === "file")) return targets;
      }
      const foreign = citation.repo ? undefined : foreignRepo(citation);
      return foreign
        ? [...targets, { repo: foreign, path: citation.path, folders: true }]
        : targets;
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
    const { links, end, found } = followLinks(repo.path, candidate.path);
    const targetAt = (path: string, rest: Partial<Target>): Target[] => {
      const inner = repoAround(this.repos, path);
      const isOwn = inner?.workTree.root === repo.workTree.root && isWithin(repo.path, path);
      const holder = isOwn ? repo : inner;
      if (!holder) return [];
      const inside = normalized(below(holder.path, path)!);
      return [{ ...candidate, repo: holder.name, path: inside, ...rest }];
    };
    const isUnwanted = found === "folder" && !candidate.folders;
    const last = targetAt(end, { found: isUnwanted ? undefined : found });
    const passed = links.flatMap((link) =>
      targetAt(link, { lines: undefined, found: "link", leaves: !last.length })
    );
    return [...last, ...passed];
  }
}
