// As much of GitHub's API as `plan:ship` uses, on loopback. `gh` reaches it as
// its proxy for the host github.localhost, and git pushes to bare repos beside the workspace.
import type { JsonObject } from "../../lib/base/json.ts";
import { type Json, run, type Scratch, type Variables } from "./workspace.ts";

export interface PullRequest {
  id: string;
  number: number;
  repo: string;
  url: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  title: string;
  body: string;
  baseRefName: string;
  headRefName: string;
  /** The default is the tip of the head branch. */
  headRefOid?: string;
  /** The owner of the fork that has the head branch. */
  fork?: string;
  /** The default is the person who is logged in. */
  author?: { login: string };
  closedAt?: string;
  draft?: boolean;
}

export interface GraphQlRequest {
  query: string;
  variables?: Json;
}

const VIEWER = { login: "me" };

function repoOfHead({ repo, fork }: Pick<PullRequest, "repo" | "fork">): string {
  return fork ? `${fork}-${repo}` : repo;
}

export class GitHub {
  pulls: PullRequest[] = [];
  issues: Record<number, { title: string; body: string }> = {};
  /** The variables that point `gh` at this server. */
  readonly env: Variables;
  private readonly server: Deno.HttpServer<Deno.NetAddr>;

  constructor(protected readonly w: Scratch) {
    this.server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      (request) => this.respond(request),
    );
    this.env = {
      GH_HOST: "github.localhost",
      GH_TOKEN: "dummy-token",
      GH_TELEMETRY: "false",
      HTTP_PROXY: `http://127.0.0.1:${this.server.addr.port}`,
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.server.shutdown();
  }

  bare(repo: string): string {
    return `${this.w.base}/${repo}.git`;
  }

  /** Gives the repo an origin that has its trunk. */
  async host(repo: string, folder = repo): Promise<void> {
    await this.w.git(".", "init", "-q", "--bare", "-b", "main", this.bare(repo));
    await this.w.git(folder, "remote", "add", "origin", `http://github.localhost/acme/${repo}.git`);
    await this.w.git(folder, "config", "remote.origin.pushurl", this.bare(repo));
    await this.w.git(folder, "config", "http.proxy", this.env.HTTP_PROXY);
    await this.w.git(folder, "push", "-q", "origin", "main");
  }

  /** Gives the repo a remote for a fork of its origin. */
  async fork(repo: string, owner: string): Promise<void> {
    await this.w.git(".", "clone", "-q", "--bare", this.bare(repo), this.bare(`${owner}-${repo}`));
    await this.w.git(repo, "remote", "add", owner, `http://github.localhost/${owner}/${repo}.git`);
    await this.w.git(repo, "config", `remote.${owner}.pushurl`, this.bare(`${owner}-${repo}`));
  }

  /** Adds an open pull request into the trunk, as a person would. */
  open(repo: string, headRefName: string, fields: Partial<PullRequest> = {}): PullRequest {
    const number = this.pulls.length + 1;
    const url = `http://github.localhost/acme/${repo}/pull/${number}`;
    const pull = { title: "", body: "", baseRefName: "main", ...fields, headRefName };
    this.pulls.push({ ...pull, id: `pull-${number}`, number, repo, url, state: "OPEN" });
    return this.pulls.at(-1)!;
  }

  protected async respond(request: Request): Promise<Response> {
    const { pathname } = new URL(request.url);
    if (pathname.endsWith("/graphql")) {
      return Response.json(await this.answer(await request.json()));
    }
    const pull = this.pulls.find(({ repo, number }) =>
      pathname === `/repos/acme/${repo}/pulls/${number}`
    );
    if (!pull || request.method !== "PATCH") return new Response(null, { status: 404 });
    const { body = pull.body, base = pull.baseRefName } = await request.json();
    Object.assign(pull, { body, baseRefName: base });
    return Response.json({});
  }

  async tip(repo: string, branch: string): Promise<string> {
    const args = ["rev-parse", "-q", "--verify", `refs/heads/${branch}`];
    return (await run("git", args, { cwd: this.bare(repo) })).stdout.trim();
  }

  async shown(pull: PullRequest): Promise<JsonObject> {
    const headRefOid = pull.headRefOid ?? await this.tip(repoOfHead(pull), pull.headRefName);
    return {
      ...pull,
      // `gh` takes an author with no id for a bot.
      author: { id: "user", ...pull.author ?? VIEWER },
      headRefOid,
      isCrossRepository: pull.fork !== undefined,
      headRepositoryOwner: { login: pull.fork ?? "acme" },
    };
  }

  async answer({ query, variables = {} }: GraphQlRequest): Promise<JsonObject> {
    const name = /\b(?:query|mutation) (\w+)/.exec(query)?.[1];

    const repo = variables.repo ?? variables.name;
    if (name === "UserCurrent") return { data: { viewer: VIEWER } };
    if (variables.owner && variables.owner !== "acme") {
      return { errors: [{ message: "Pull requests belong to the project, and not to a fork" }] };
    }
    const own = this.pulls.filter((pull) => pull.repo === repo);
    const { input } = variables;
    if (name === "IssueByNumber") {
      const url = `http://github.localhost/acme/${repo}/issues/${variables.number}`;
      const found = this.issues[variables.number];
      if (!found) return { errors: [{ message: "Could not resolve to an issue" }] };
      const issue = { __typename: "Issue", ...found, url };
      return { data: { repository: { hasIssuesEnabled: true, issue } } };
    }
    if (query.includes("createPullRequest")) {
      const repo = input.repositoryId;
      const [head, fork] = input.headRefName.split(":").reverse();
      const missing = !await this.tip(repoOfHead({ repo, fork }), head) ||
        !await this.tip(repo, input.baseRefName);
      if (missing) return { errors: [{ message: "Head ref and base ref must be branches" }] };
      const { id, url } = this.open(repo, head, { ...input, fork });
      return { data: { createPullRequest: { pullRequest: { id, url } } } };
    }
    if (query.includes("pullRequests(")) {
      const states = variables.state ?? variables.states;
      const found = own.filter(({ headRefName, state }) =>
        headRefName === (variables.headBranch ?? variables.headRefName) &&
        (states?.includes(state) ?? true)
      );
      const nodes = await Promise.all(found.toReversed().map((pull) => this.shown(pull)));
      return {
        data: {
          repository: {
            pullRequests: { totalCount: nodes.length, nodes },
            defaultBranchRef: { name: "main" },
          },
        },
      };
    }
    if (name !== "RepositoryInfo") return { data: {} };
    const owner = { login: "acme" };
    return {
      data: {
        repository: {
          id: repo,
          name: repo,
          owner,
          defaultBranchRef: { name: "main" },
          viewerPermission: "WRITE",
        },
      },
    };
  }
}
