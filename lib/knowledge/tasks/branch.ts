// A branch's own commits. Git does not record a branch's base, so it is worked out.
import { Refusal } from "../../base/errors.ts";
import { type Commit, commitAt, commitCount, commitsIn, mergeBase } from "../../git/log.ts";
import { git, gitLines, type GitOptions, tryGit } from "../../git/run.ts";
import { MAIN_TRUNKS } from "../../git/upstream.ts";

const TRUNKS = [...MAIN_TRUNKS, "develop", "development", "dev"];
/** Each costs a run of git, so only the branches with the latest commits are compared. */
const COMPARED = 40;
/** With no base, this many commits stand for the branch. */
const RECENT = 20;

export interface Branch {
  /** Absent when HEAD is detached. */
  name?: string;
  /** Both are absent when no base is found. */
  base?: string;
  mergeBase?: string;
  commits: Commit[];
}

type Base = Pick<Branch, "base" | "mergeBase">;

interface Ref {
  ref: string;
  /** As a person writes it: `origin/main`. */
  short: string;
  /** Without its remote: `main`. */
  name: string;
}

/** The branches, the latest first, and the names of the remotes' default ones. */
async function refsOf(options: GitOptions): Promise<{ refs: Ref[]; defaults: string[] }> {
  const args = ["for-each-ref", "--sort=-committerdate", "--format=%(refname) %(symref)"];
  const lines = await gitLines([...args, "refs/heads", "refs/remotes"], options);
  const rows = lines.map((line) => line.split(" "));
  const nameOf = (ref: string): string => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "");
  return {
    refs: rows.filter(([, target]) => !target)
      .map(([ref]) => ({ ref, short: ref.replace(/^refs\/\w+\//, ""), name: nameOf(ref) })),
    defaults: rows.flatMap(([, target]) => target ? nameOf(target) : []),
  };
}

/** Whether a branch is a remote's default one, or has the name of a trunk. */
export async function isTrunk(name: string, options: GitOptions): Promise<boolean> {
  return TRUNKS.includes(name) || (await refsOf(options)).defaults.includes(name);
}

/** The branch that this one was made from, while the reflog remembers it. */
async function startedFrom(name: string, options: GitOptions): Promise<string | undefined> {
  const reflog = (ref: string): Promise<string[]> =>
    tryGit(["reflog", "show", "--format=%gs", ref, "--"], options).then(({ stdout }) =>
      stdout.split("\n").filter(Boolean)
    );
  const oldest = (await reflog(`refs/heads/${name}`)).at(-1) ?? "";
  const from = /^branch: Created from (?:refs\/\w+\/)?(\S+)$/.exec(oldest)?.[1];
  if (from !== "HEAD") return from;
  return (await reflog("HEAD")).map((entry) => /^checkout: moving from (\S+) to (\S+)$/.exec(entry))
    .findLast((move) => move?.[2] === name)?.[1];
}

/** The branches that could be the base, from the best kind of evidence that there is. */
async function candidates(
  name: string | undefined,
  options: GitOptions,
  isAllowed: (name: string) => boolean,
): Promise<Ref[]> {
  const { refs, defaults } = await refsOf(options);
  const others = refs.filter((each) => each.name !== name && isAllowed(each.name));
  // The trunk has no base. Its own work is what has not been pushed.
  const pushed = refs.filter((each) => each.name === name && each.ref.startsWith("refs/remotes/"));
  if (name && (defaults.length ? defaults : MAIN_TRUNKS).includes(name)) return pushed;
  const from = name && await startedFrom(name, options);
  const isParent = (each: Ref): boolean => [each.name, each.short].includes(from ?? "");
  // A branch that is merged into `dev` for a trial is nearest to that, and is not based on it.
  const trunks = [...defaults, ...others.some(isParent) ? MAIN_TRUNKS : TRUNKS];
  const likely = [
    ...others.filter(isParent),
    ...others.filter(({ name }) => trunks.includes(name)),
  ];
  if (likely.length) return likely;
  // A branch that has all of this one's commits is a copy of it, or was made from it.
  const args = ["for-each-ref", `--contains=${name ?? "HEAD"}`, "--format=%(refname)"];
  const copies = new Set(await gitLines(args, options));
  const rest = others.filter(({ ref }) => !copies.has(ref)).slice(0, COMPARED);
  return rest.length ? rest : pushed;
}

/** Of the candidates, the first that leaves the branch the fewest commits. */
export async function nearestBase(
  name: string | undefined,
  options: GitOptions,
  isAllowed: (name: string) => boolean = () => true,
): Promise<Base> {
  const tip = name ? await commitAt(`refs/heads/${name}`, options) ?? name : "HEAD";
  let best: Base & { ahead: number } = { ahead: Infinity };
  for (const { ref, short } of await candidates(name, options, isAllowed)) {
    const ahead = await commitCount([`${ref}..${tip}`, "--"], options);
    const fork = ahead < best.ahead && await mergeBase([ref, tip], options);
    if (fork) best = { base: short, mergeBase: fork, ahead };
  }
  return { base: best.base, mergeBase: best.mergeBase };
}

export async function givenBase(base: string, options: GitOptions, tip = "HEAD"): Promise<Base> {
  const commit = await commitAt(base, options);
  const fork = commit && await mergeBase([commit, tip], options);
  if (fork) return { base, mergeBase: fork };
  const why = commit
    ? "it shares no history with this branch"
    : "no branch or commit has that name";
  throw new Refusal(`Cannot use "${base}" as the base in "${options.cwd}": ${why}.`);
}

export async function branchOf(options: GitOptions, given?: string): Promise<Branch> {
  const name = (await git(["branch", "--show-current"], options)).trim() || undefined;
  if (!await commitAt("HEAD", options)) return { name, commits: [] };
  const base = await (given ? givenBase(given, options) : nearestBase(name, options));
  const range = base.mergeBase ? [`${base.mergeBase}..HEAD`] : [`--max-count=${RECENT}`, "HEAD"];
  return { name, ...base, commits: await commitsIn([...range, "--"], options) };
}
