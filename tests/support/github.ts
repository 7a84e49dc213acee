// As much of GitHub's API as `gh pr list`, `create` and `edit` use, on loopback. `gh` reaches it as
// its proxy for the host github.localhost, and git pushes to bare repos beside the workspace.
import { assert } from "@std/assert";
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
}

interface GraphQlRequest {
  query: string;
  variables?: Json;
}

export class GitHub {
  pulls: PullRequest[] = [];
  /** The variables that point `gh` at this server. */
  readonly env: Variables;
  private readonly server: Deno.HttpServer<Deno.NetAddr>;

  constructor(private readonly w: Scratch) {
    this.server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      async (request) => Response.json(await this.answer(await request.json())),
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
    await this.w.git(folder, "push", "-q", "origin", "main");
  }

  async tip(repo: string, branch: string): Promise<string> {
    const args = ["rev-parse", "-q", "--verify", `refs/heads/${branch}`];
    return (await run("git", args, { cwd: this.bare(repo) })).stdout.trim();
  }

  async shown(pull: PullRequest): Promise<JsonObject> {
    const headRefOid = pull.headRefOid ?? await this.tip(pull.repo, pull.headRefName);
    return {
      ...pull,
      headRefOid,
      isCrossRepository: false,
      headRepositoryOwner: { login: "acme" },
    };
  }

  async answer({ query, variables = {} }: GraphQlRequest): Promise<JsonObject> {
    const name = /\b(?:query|mutation) (\w+)/.exec(query)?.[1];

    const repo = variables.repo ?? variables.name;
    const own = this.pulls.filter((pull) => pull.repo === repo);
    const { input } = variables;
    if (query.includes("createPullRequest")) {
      const number = this.pulls.length + 1;
      const repo = input.repositoryId;
      const missing = !await this.tip(repo, input.headRefName) ||
        !await this.tip(repo, input.baseRefName);
      if (missing) return { errors: [{ message: "Head ref and base ref must be branches" }] };
      const url = `http://github.localhost/acme/${repo}/pull/${number}`;
      this.pulls.push({ ...input, id: `pull-${number}`, number, repo, url, state: "OPEN" });
      return { data: { createPullRequest: { pullRequest: { id: `pull-${number}`, url } } } };
    }
    if (query.includes("updatePullRequest")) {
      const pull = this.pulls.find(({ id }) => id === input.pullRequestId);
      assert(pull, `No pull request has the id "${input.pullRequestId}".`);
      pull.body = input.body;
      return { data: { updatePullRequest: { __typename: "UpdatePullRequestPayload" } } };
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
    if (name === "PullRequestByNumber") {
      const pull = own.find(({ number }) => number === variables.pr_number);
      assert(pull, `"${repo}" has no pull request ${variables.pr_number}.`);
      return { data: { repository: { pullRequest: await this.shown(pull) } } };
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
