// `wiki:update`: what is new in the projects here since each one's last sync.
import { below, findInnermost } from "../../base/paths.ts";
import { clip, count, fold, timestamp } from "../../base/text.ts";
import { repoName } from "../../git/identity.ts";
import { type Commit, commitAt, commitCount, commitsIn } from "../../git/log.ts";
import { requireVault, type Workspace } from "../../workspace/workspace.ts";
import { type GitRepo, gitRepos } from "../anchors/repos.ts";
import { fromVault } from "../records/from_vault.ts";
import { projectOf } from "../records/project.ts";
import {
  closedPlans,
  listDecisions,
  type NewsItem,
  type RepoItem,
  staleNotes,
} from "./news_notes.ts";
import { type Covered, lastSync, savePendingSync } from "./sync.ts";

const SHOWN_COMMITS = 50;
/** A first sync has no mark to start from, and lists the commits of these last days. */
const FIRST_DAYS = 30;
/** What a first sync lists of a repo that has no plan or note, when it is run from outside it. */
const GLIMPSE = 5;
/** Of each kind. The rest are not marked, so the next report has them. */
const SHOWN_NOTES = 30;
const HEADINGS = { plans: "Closed plans", decisions: "Decisions", stale: "Stale notes" };

type NoteKind = keyof typeof HEADINGS;
const NOTE_KINDS = Object.keys(HEADINGS) as NoteKind[];

interface ProjectNews extends Record<NoteKind, NewsItem[]> {
  project: string;
  /** When it was last synced, if ever. */
  since?: string;
  /** The newest first. */
  commits: Commit[];
  /** How many older commits are not listed. `--mark` covers them too. */
  earlierCommits: number;
  /** The notes that wait for the next report. */
  waiting: number;
}

interface News {
  projects: ProjectNews[];
  /** For `--mark`. Absent when nothing is new. */
  token?: string;
}

/** The caller's project and its repos. Outside any repo, each repo's project as well. */
async function projectRepos(workspace: Workspace): Promise<Map<string, GitRepo[]>> {
  const { root, env: { cwd } } = workspace;
  const all = gitRepos(workspace);
  const everyOne = cwd === root || !findInnermost(all, cwd);
  const own = await projectOf(workspace);
  const projects = new Map<string, GitRepo[]>([[own, []]]);
  for (const repo of all) {
    const project = await projectOf(workspace, repo.path);
    if (everyOne || project === own) projects.getOrInsert(project, []).push(repo);
  }
  return projects;
}

async function newCommits(
  { vault, env }: Workspace,
  repo: GitRepo | undefined,
  covered: string[],
  most: number,
): Promise<{ heads: string[]; commits: Commit[]; earlierCommits: number }> {
  const options = repo && { cwd: repo.workTree.root, env };
  const head = options && await commitAt("HEAD", options);
  if (!head) return { heads: [], commits: [], earlierCommits: 0 };
  // Committing the pages of one sync would otherwise be news for the next.
  const inside = below(options.cwd, vault);
  const range = [
    ...["--ignore-missing", head, ...covered.map((each) => `^${each}`), "--"],
    ...inside ? [".", `:(exclude,literal)${inside}`] : [],
  ];
  const since = new Date(Number(env.now()) - FIRST_DAYS * 24 * 60 * 60 * 1000);
  const recent = covered.length ? [] : [`--since=${timestamp(since)}`];
  const commits = await commitsIn([`--max-count=${most}`, ...recent, ...range], options);
  const earlierCommits = await commitCount(range, options) - commits.length;
  return { heads: [head], commits, earlierCommits };
}

export async function gatherNews(workspace: Workspace): Promise<News> {
  const vault = requireVault(workspace);
  const scopes = [...await projectRepos(workspace)].map(([project, repos]) => {
    const last = lastSync(vault, project);
    // The first release named a code map by its absolute path.
    const seen = last.seen.map((key) =>
      key.replace(/(?<=^stale )\/.*(?= )/, (path) => fromVault(vault, path))
    );
    return { project, repos, last, seen: new Set(seen) };
  });
  const isUnseen = (key: string): boolean =>
    scopes.some(({ repos, seen }) => repos.length && !seen.has(key));
  const plans = await closedPlans(workspace, isUnseen);
  const stale = await staleNotes(workspace);
  const projects: ProjectNews[] = [];
  const shown = new Map<string, Covered>();
  for (const { project, repos, last, seen } of scopes) {
    const names = repos.flatMap(({ name, workTree }) => [fold(name), fold(repoName(workTree))]);
    const own = (items: RepoItem[]): NewsItem[] =>
      items.filter((item) => item.repos.some((name) => names.includes(name)))
        .map(({ key, title, path }) => ({ key, title, path }));
    const decided = listDecisions(workspace, project, repos.map(({ name }) => name));
    const all = [own(plans), decided, own(stale)]
      .map((items) => items.filter(({ key }) => !seen.has(key)));
    const lists = all.map((items) => items.slice(0, SHOWN_NOTES));
    const keys = lists.flat().map(({ key }) => key);
    const isUntouched = !last.at && !keys.length && project !== scopes[0].project;
    const most = isUntouched ? GLIMPSE : SHOWN_COMMITS;
    const { heads, ...history } = await newCommits(workspace, repos[0], last.heads, most);
    if (!keys.length && !history.commits.length && (isUntouched || !history.earlierCommits)) {
      continue;
    }
    shown.set(project, { heads, seen: keys });
    projects.push({
      project,
      since: last.at,
      ...history,
      plans: lists[0],
      decisions: lists[1],
      stale: lists[2],
      waiting: all.flat().length - keys.length,
    });
  }
  if (!shown.size) return { projects };
  return { projects, token: await savePendingSync(workspace, Object.fromEntries(shown)) };
}

function projectText(news: ProjectNews): string {
  const { project, since, commits, earlierCommits, waiting } = news;
  const group = (heading: string, lines: string[]): string[] =>
    lines.length ? [`${heading}:`, ...lines.map((line) => `  ${line}`)] : [];
  return [
    `# ${project}, ${since ? `since ${since}` : "never synced"}`,
    ...group("Commits", [
      ...commits.map(({ id, day, subject }) => `${id} ${day} ${clip(subject, 160)}`),
      ...earlierCommits
        ? [`${count(earlierCommits, "earlier commit")}, which the mark covers too. See git log.`]
        : [],
    ]),
    ...NOTE_KINDS.flatMap((kind) =>
      group(HEADINGS[kind], news[kind].map(({ title, path }) => `${clip(title, 200)} (${path})`))
    ),
    ...waiting ? [`The next report has ${count(waiting, "more note")}.`] : [],
  ].join("\n");
}

export function newsText({ projects, token }: News): string {
  if (!token) return "Nothing is new since the last sync.";
  const next = `Once this is in the wiki, run: vaultgate wiki:update --mark ${token}`;
  return [...projects.map(projectText), next].join("\n\n");
}
