// A GitHub on which things happen after a push: checks run, people comment, and git can fetch.
import type { JsonObject } from "../../lib/base/json.ts";
import { GitHub, type GraphQlRequest, type PullRequest } from "./github.ts";
import { type Json, PATH } from "./workspace.ts";

export interface Job {
  name: string;
  passes: boolean;
  log?: string | (() => ReadableStream<Uint8Array>);
}

interface Comment {
  id: string;
  author: { login: string };
  body: string;
  viewerDidAuthor: boolean;
  state?: string;
}

interface Run {
  commit: string;
  jobs: Job[];
  attempt: number;
  /** A run is still going when it is first looked at. */
  isSeen: boolean;
}

const NO_MORE = { hasNextPage: false, endCursor: null };

export class BusyGitHub extends GitHub {
  writers = ["me", "colleague"];
  threads: { id: string; path: string; line: number; isResolved: boolean; comments: Comment[] }[] =
    [];
  reviews: Comment[] = [];
  comments: Comment[] = [];
  runs: Run[] = [];
  mayRerun = true;
  /** Each call, by its GraphQL name or its method and path. */
  calls: string[] = [];
  /** What CI makes of a commit. */
  jobsFor: (commit: string, attempt: number) => Promise<Job[]> | Job[] = () => [];
  /** Runs before a call is answered, and may answer it instead. */
  before?: (call: string, request: Request) => unknown;
  /** Runs once a call has had its effect, and before its answer is sent. */
  after?: (call: string) => unknown;
  private ids = 0;

  comment(login: string, body: string): Comment {
    return { id: `C${++this.ids}`, author: { login }, body, viewerDidAuthor: login === "me" };
  }

  thread(login: string, body: string, path = "limit.js"): Comment[] {
    const comments = [this.comment(login, body)];
    this.threads.push({ id: `T${++this.ids}`, path, line: 1, isResolved: false, comments });
    return comments;
  }

  /** A pull request as the REST API and events give it. */
  async payloadOf(pull: PullRequest): Promise<JsonObject> {
    const repo = { "full_name": `${pull.fork ?? "acme"}/${pull.repo}` };
    const head = { ref: pull.headRefName, sha: (await this.shown(pull)).headRefOid, repo };
    return { number: pull.number, head, base: { ref: pull.baseRefName } };
  }

  protected override async respond(incoming: Request): Promise<Response> {
    const { pathname, search } = new URL(incoming.url);
    const { url, method, headers } = incoming;
    const body = method === "GET" ? undefined : await incoming.blob();
    const request = new Request(url, { method, headers, body });
    const query = pathname.endsWith("/graphql") ? JSON.parse(await body!.text()).query : "";
    const call = /\b(?:query|mutation) (\w+)/.exec(query)?.[1] ?? `${request.method} ${pathname}`;
    this.calls.push(call);
    const instead = await this.before?.(call, request);
    if (instead instanceof Response) return instead;
    const response = /\.git\//.test(pathname)
      ? await this.serveGit(request, pathname, search)
      : await this.respondToRest(request, pathname) ?? await super.respond(request);
    await this.after?.(call);
    return response;
  }

  private async serveGit(request: Request, path: string, search: string): Promise<Response> {
    const child = new Deno.Command("git", {
      args: ["http-backend"],
      clearEnv: true,
      env: {
        PATH,
        GIT_PROJECT_ROOT: this.w.base,
        GIT_HTTP_EXPORT_ALL: "1",
        REMOTE_USER: "me",
        PATH_INFO: path.replace(/^\/acme\//, "/").replace(/^\/(\w+)\//, "/$1-"),
        QUERY_STRING: search.slice(1),
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers.get("content-type") ?? "",
        HTTP_CONTENT_ENCODING: request.headers.get("content-encoding") ?? "",
      },
      stdin: "piped",
      stdout: "piped",
      stderr: "null",
    }).spawn();
    const [{ stdout }] = await Promise.all([
      child.output(),
      (await request.blob()).stream().pipeTo(child.stdin).catch(() => false),
    ]);
    const [head] = new TextDecoder().decode(stdout).split("\r\n\r\n");
    const headers = new Headers(head.split("\r\n").map((line) => line.split(": ")));
    const status = parseInt(headers.get("status") ?? "200");
    return new Response(stdout.subarray(head.length + 4), { status, headers });
  }

  private async runOf(commit: string): Promise<Run> {
    if (!this.runs.some((run) => run.commit === commit)) {
      this.runs.push({ commit, jobs: await this.jobsFor(commit, 1), attempt: 1, isSeen: false });
    }
    return this.runs.find((run) => run.commit === commit)!;
  }

  private async respondToRest(request: Request, path: string): Promise<Response | undefined> {
    const pull = this.pulls.find(({ repo, number }) =>
      path === `/repos/acme/${repo}/pulls/${number}`
    );
    if (pull && request.method === "GET") return Response.json(await this.payloadOf(pull));
    if (path.endsWith("/actions/runs")) {
      const { jobs } = await this.runOf(new URL(request.url).searchParams.get("head_sha")!);
      const conclusion = jobs.every(({ passes }) => passes) ? "success" : "failure";
      return Response.json({ "workflow_runs": [{ name: "CI", conclusion }] });
    }
    const [, kind, name, action] = /^\/repos\/acme\/\w+\/(?:actions\/)?(\w+)\/([^/]+)\/(.+)$/
      .exec(path) ?? [];
    const denied = Response.json({ message: "Resource not accessible" }, { status: 403 });
    if (kind === "collaborators") {
      const login = decodeURIComponent(name);
      if (login.endsWith("[bot]")) return Response.json({ message: "Not Found" }, { status: 404 });
      return Response.json({ permission: this.writers.includes(login) ? "write" : "read" });
    }
    if (kind === "commits" && action === "status") return Response.json({ statuses: [] });
    if (kind === "commits") {
      const checks = (await this.runOf(name)).jobs.map(({ name, passes }) => ({
        name,
        conclusion: passes ? "success" : "failure",
      }));
      return Response.json({ "check_runs": checks });
    }
    if (kind === "jobs") {
      const { log } = this.runs[Math.floor(Number(name) / 100)].jobs[Number(name) % 100];
      return new Response(typeof log === "function" ? log() : log ?? "");
    }
    if (kind === "runs") {
      if (!this.mayRerun) return denied;
      const run = this.runs[Number(name)];
      Object.assign(run, { jobs: await this.jobsFor(run.commit, ++run.attempt), isSeen: false });
      return Response.json({}, { status: 201 });
    }
    if (kind === "issues" && request.method === "POST") {
      this.comments.push(this.comment("me", (await request.json()).body));
      return Response.json({}, { status: 201 });
    }
  }

  private async view(number: number): Promise<JsonObject> {
    const pull = this.pulls[number - 1];
    const shown = await this.shown(pull);
    const run = await this.runOf(String(shown.headRefOid));
    const id = this.runs.indexOf(run);
    const nodes = run.jobs.map(({ name, passes }, at) => ({
      __typename: "CheckRun",
      checkSuite: { workflowRun: { workflow: { name: "CI" } } },
      name,
      status: run.isSeen ? "COMPLETED" : "IN_PROGRESS",
      conclusion: !run.isSeen ? null : passes ? "SUCCESS" : "FAILURE",
      detailsUrl: `http://github.localhost/acme/${pull.repo}/actions/runs/${id}/job/${
        id * 100 + at
      }`,
    }));
    run.isSeen = true;
    const commit = { statusCheckRollup: { contexts: { nodes, pageInfo: NO_MORE } } };
    return {
      ...shown,
      mergeable: "UNKNOWN",
      mergeStateStatus: "UNKNOWN",
      statusCheckRollup: { nodes: [{ commit }] },
      reviews: { nodes: this.reviews, pageInfo: NO_MORE },
      comments: { nodes: this.comments, pageInfo: NO_MORE },
    };
  }

  override async answer(request: GraphQlRequest): Promise<JsonObject> {
    const { query, variables = {} } = request;
    const about = (pullRequest: Json): JsonObject => ({ data: { repository: { pullRequest } } });
    switch (/\b(?:query|mutation) (\w+)/.exec(query)?.[1]) {
      case "PullRequestByNumber":
        return about(await this.view(variables.pr_number));
      case "Threads": {
        const from = Number(variables.endCursor ?? 0);
        const to = from + Number(/reviewThreads\(first: (\d+)/.exec(query)![1]);
        const nodes = this.threads.slice(from, to).map((thread) => ({
          ...thread,
          comments: { nodes: thread.comments },
        }));
        const pageInfo = { hasNextPage: to < this.threads.length, endCursor: String(to) };
        return about({ reviewThreads: { nodes, pageInfo } });
      }
      case "Reply":
        this.threads.find(({ id }) => id === variables.id)!.comments
          .push(this.comment("me", variables.body));
        return { data: {} };
      case "Comment":
        this.comments.push(this.comment("me", variables.body));
        return { data: {} };
      default:
        return await super.answer(request);
    }
  }
}
