// The one builder of scratch workspaces: real folders, real git repos and the real `init`.
import { assert, assertEquals, assertStringIncludes } from "@std/assert";
import { dirname, join, resolve } from "@std/path";
import type { Environment } from "../../lib/base/environment.ts";
import type { JsonObject } from "../../lib/base/json.ts";
import type { ProgramResult } from "../../lib/base/programs.ts";
import { isFolder } from "../../lib/base/read.ts";
import type { Reply } from "../../lib/claude/reply.ts";
import type { Hooks } from "../../lib/claude/settings.ts";
import { copyFolder, filesBelow } from "../../lib/install/setup/copy.ts";
import { init, type InitOptions } from "../../lib/install/setup/init.ts";
import {
  dispatch,
  type Move,
  type PlayedCall,
  type ToolMove,
} from "../../lib/install/simulation/script.ts";
import { StandIn } from "../../lib/install/simulation/stand_in.ts";
import { IMPORT_MAP } from "../../lib/install/wiring.ts";
import { DATA_POINTER, ROOT_POINTER } from "../../lib/workspace/data_folder.ts";
import { SOURCE } from "../../lib/workspace/source.ts";
import { openWorkspace, type Workspace } from "../../lib/workspace/workspace.ts";
import { shellFor, tryCommand } from "./installed_calls.ts";
import {
  dataOf,
  initWithSharedScripts,
  isScriptPath,
  scriptsOf,
  SHARED_CACHE,
  stopSharingScripts,
  usesSharedScripts,
  WHOLE_CACHE,
} from "./shared_scripts.ts";

/** Parsed JSON. The assertions that read it are the check of its shape. */
// deno-lint-ignore no-explicit-any
export type Json = any;

export type Variables = Record<string, string>;

export interface RunOptions {
  cwd?: string;
  /** The program gets these variables, PATH and NO_COLOR, and no others. */
  env?: Variables;
  input?: string | Uint8Array<ArrayBuffer>;
  uid?: number;
  onStart?(child: Deno.ChildProcess): void;
}

export interface RunResult {
  code: number;
  stdout: string;
  stderr: string;
  /** The standard output, parsed. */
  readonly json: Json;
}

/** A tool call from a transcript, or a hook's reply. */
type Outcome = Reply & Partial<PlayedCall>;

/** A session, with the reply of its start hook. */
export type Session = StandIn & { started: Reply };

export type SessionOptions = Partial<ConstructorParameters<typeof StandIn>[0]> & {
  /** The `source` of the SessionStart event. The default is `startup`. */
  source?: string;
};

/** The fields that mark a payload as a subagent's. */
export type Agent = Awaited<ReturnType<StandIn["startAgent"]>>;

export interface WorkspaceOptions extends Partial<InitOptions> {
  /** The git repos to make. The default is `api`, `worker` and `web`. */
  repos?: string[];
  /** The name of the workspace's folder. The default is `work`. */
  name?: string;
  /**
   * Whether the install has its own copy of the scripts, and a new process for each hook and
   * command. The default is no, except in the files that `WHOLE_INSTALL_TESTS` matches.
   */
  whole?: boolean;
}

/** The repos of each step, by the step's name. */
export type StepRepos = Record<string, string>;

/** A plan's id, and the paths of its files. */
export interface PlanPaths {
  id: string;
  folder: string;
  ledger: string;
  master: string;
  steps: string[];
}

/** A workspace with a plan `p` and a session `s`. */
export type Underway = Scratch & { p: PlanPaths; s: Session };

/** These test or measure the install itself, so they take no short cut. */
const WHOLE_INSTALL_TESTS =
  /\/tests\/((install|upgrade|e2e|bench)\/[^/]+|faults\/install_test\.ts)$/;

/** These begin each workspace with an empty cache, as a new user does. */
const COLD_CACHE_TESTS = /\/tests\/(bench\/[^/]+|install\/(cold_start|package|plugin)_test\.ts)$/;

export const PATH = Deno.env.get("PATH") ?? "";

export async function run(
  program: string,
  args: string[],
  { cwd, env = {}, input, uid, onStart }: RunOptions = {},
): Promise<RunResult> {
  const child = new Deno.Command(program, {
    args,
    cwd,
    uid,
    clearEnv: true,
    env: { PATH, NO_COLOR: "1", ...env },
    stdin: "piped",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  onStart?.(child);
  const [output] = await Promise.all([
    child.output(),
    new Blob([input ?? ""]).stream().pipeTo(child.stdin).catch(() => false),
  ]);
  const [stdout, stderr] = [output.stdout, output.stderr].map((bytes) =>
    new TextDecoder().decode(bytes)
  );
  return withJson({ code: output.code, stdout, stderr });
}

function withJson({ code, stdout, stderr }: ProgramResult): RunResult {
  return {
    code,
    stdout,
    stderr,
    get json() {
      assert(stdout.trim(), `No output. ${stderr}`);
      return JSON.parse(stdout);
    },
  };
}

/** What this machine needs in order to reach the registries. */
export const NETWORK: Variables = Object.fromEntries(
  Object.entries(Deno.env.toObject()).filter(([name]) =>
    /_PROXY$|CERT|^(DENO_TLS_CA_STORE|DENO_AUTH_TOKENS|JSR_URL|NPM_CONFIG_REGISTRY|VAULTGATE_OFFLINE_STD)$/i
      .test(name)
  ),
);

/** What lets a checkout's scripts find the packages that setup cached, under a scratch HOME. */
export const CACHE: Variables = {
  ...NETWORK,
  DENO_DIR:
    (await run(Deno.execPath(), ["info", "--json"], { env: Deno.env.toObject() })).json.denoDir,
};

export function succeeded(result: RunResult): RunResult {
  assertEquals(result.code, 0, result.stderr + result.stdout);
  return result;
}

export function failed<Result extends RunResult>(
  result: Result,
  code: number,
  words: string,
): Result {
  assertEquals(result.code, code, result.stderr + result.stdout);
  assertStringIncludes(result.stderr + result.stdout, words);
  assert(!/\n\s+at /.test(result.stderr), `A stack trace was shown: ${result.stderr}`);
  return result;
}

export function refused(outcome: Outcome, words: string): void {
  const reason = outcome.refuse ?? (outcome.failed ? outcome.result : undefined);
  assert(reason, `Expected a refusal with "${words}", and it passed: ${outcome.result ?? ""}`);
  assertStringIncludes(reason, words);
}

export function allowed<T extends Outcome>(outcome: T): T {
  assert(!outcome.refuse && !outcome.failed, `Refused: ${outcome.refuse ?? outcome.result}`);
  return outcome;
}

export function fixture(name: string): string {
  return join(SOURCE, "tests/fixtures", name);
}

/** Makes the first numbered folder that is free. Deno's cache goes by path, so it serves the next test too. */
function makeBase(): string {
  const temporary = Deno.realPathSync(Deno.env.get("TMPDIR") || "/tmp");
  for (let number = 1;; number++) {
    const base = join(temporary, `vaultgate-test-${number}`);
    try {
      Deno.mkdirSync(base, { mode: 0o700 });
      return base;
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    }
  }
}

type RepoFiles = [path: string, content: Uint8Array][];

let startedRepo: Promise<RepoFiles> | undefined;

export class Scratch {
  base = makeBase();
  home = join(this.base, "home");
  /** TMPDIR for the scripts. It holds nothing else, so a grant to write there covers nothing else. */
  temp = join(this.base, "temp");
  warnings: string[] = [];
  root: string;
  vault: string;
  launcher: string;

  constructor(name = "work") {
    this.root = join(this.base, name);
    this.vault = join(this.root, "vault");
    this.launcher = join(this.root, ".claude/vaultgate/bin/vaultgate");
    for (const folder of [this.home, this.temp, this.root]) {
      Deno.mkdirSync(folder, { recursive: true });
    }
  }

  [Symbol.dispose](): void {
    Deno.removeSync(this.base, { recursive: true });
  }

  /** The workspace's data folder. */
  get data(): string {
    return dataOf(this.root);
  }

  /** `init` would choose a new name each time, and Deno would then compile the scripts anew. */
  fixDataFolder(): void {
    const data = join(this.home, ".local/share/vaultgate/workspaces/work");
    this.write(DATA_POINTER, data);
    this.write(join(data, ROOT_POINTER), this.root);
  }

  get state(): string {
    return join(this.data, "state");
  }

  get worktrees(): string {
    return join(this.data, "worktrees");
  }

  /** The installed version: its hooks, scripts and Deno. */
  get scripts(): string {
    return scriptsOf(this.root);
  }

  /** Naming an installed script gives the workspace its own copy, which the test may then change. */
  path(relative: string): string {
    const path = resolve(this.root, relative);
    if (isScriptPath(this.root, path)) stopSharingScripts(this.root);
    return path;
  }

  /** The variables that give the installed scripts a warm cache. */
  get cacheVariables(): Variables {
    if (usesSharedScripts(this.root)) return SHARED_CACHE;
    return COLD_CACHE_TESTS.test(Deno.mainModule) ? {} : WHOLE_CACHE;
  }

  read(relative: string): string {
    return Deno.readTextFileSync(this.path(relative));
  }

  json(relative: string): Json {
    return JSON.parse(this.read(relative));
  }

  write(relative: string, content: unknown): string {
    const path = this.path(relative);
    Deno.mkdirSync(dirname(path), { recursive: true });
    if (content instanceof Uint8Array) Deno.writeFileSync(path, content);
    else {
      Deno.writeTextFileSync(
        path,
        typeof content === "string" ? content : JSON.stringify(content, null, 2),
      );
    }
    return path;
  }

  edit(relative: string, change: (text: string) => string): void {
    const [before, after] = [this.read(relative), change(this.read(relative))];
    assert(after !== before, `The edit changed nothing in ${relative}`);
    this.write(relative, after);
  }

  configure(settings: JsonObject): void {
    this.write(".claude/vaultgate.json", { ...this.json(".claude/vaultgate.json"), ...settings });
  }

  exists(relative: string): boolean {
    try {
      return Boolean(Deno.lstatSync(this.path(relative)));
    } catch (error) {
      if (error instanceof Deno.errors.NotFound) return false;
      throw error;
    }
  }

  /** Every file below a folder, with its content. `without` names entries of that folder to pass over. */
  tree(relative = ".", without: string[] = []): Record<string, string> {
    const files: Record<string, string> = {};
    for (const { name, isDirectory, isSymlink } of Deno.readDirSync(this.path(relative))) {
      if (without.includes(name)) continue;
      const path = join(relative, name);
      if (isDirectory) Object.assign(files, { [`${path}/`]: "" }, this.tree(path));
      else if (isSymlink && isFolder(this.path(path))) {
        files[path] = Deno.readLinkSync(this.path(path));
      } else files[path] = name === "deno" ? "" : this.read(path);
    }
    return files;
  }

  async git(repo: string, ...args: string[]): Promise<string> {
    const identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
    const options = { cwd: this.path(repo), env: { HOME: this.home } };
    return succeeded(await run("git", [...identity, ...args], options)).stdout.trim();
  }

  async commit(repo: string, message = "Change"): Promise<string> {
    await this.git(repo, "add", "-A");
    await this.git(repo, "commit", "-qm", message);
    return await this.git(repo, "rev-parse", "HEAD");
  }

  /** Makes a git repo with one commit. Each is a copy of the first, which spares many runs of git. */
  async repo(name: string): Promise<void> {
    startedRepo ??= this.startRepo();
    for (const [path, content] of await startedRepo) this.write(join(name, path), content);
  }

  private async startRepo(): Promise<RepoFiles> {
    const folder = Deno.makeTempDirSync({ dir: this.base });
    this.write(`${folder}/index.js`, "// empty\n");
    await this.git(folder, "init", "-q", "-b", "main");
    await this.commit(folder, "Start");
    const files: RepoFiles = filesBelow(folder).filter((path) => !path.endsWith(".sample"))
      .map((path) => [path, Deno.readFileSync(join(folder, path))]);
    Deno.removeSync(folder, { recursive: true });
    return files;
  }

  /** An `Environment` for calling `lib/` in this process. */
  environment(variables: Partial<Variables> = {}): Environment {
    const all: Partial<Variables> = { PATH, ...CACHE, HOME: this.home, ...variables };
    return {
      cwd: this.root,
      home: this.home,
      inClient: false,
      get: (name) => all[name],
      now: () => new Date(),
      warn: (message) => this.warnings.push(message),
    };
  }

  open(): Workspace {
    return openWorkspace(this.root, this.environment());
  }

  /** Runs the installed launcher, as the person would. */
  cli(
    args: string[],
    { cwd = ".", env, wrapper = [], ...options }: RunOptions & { wrapper?: string[] } = {},
  ): Promise<RunResult> {
    // `doctor` inspects the copy of the scripts, and another user may be unable to read this checkout.
    if (args[0] === "doctor" || options.uid !== undefined) stopSharingScripts(this.root);
    const variables = {
      PATH,
      NO_COLOR: "1",
      ...this.cacheVariables,
      HOME: this.home,
      TMPDIR: this.temp,
      ...env,
    };
    const caller = { ...options, cwd: this.path(cwd) };
    // A command that the test signals or wraps needs a process of its own.
    const isWatched = options.onStart !== undefined || wrapper.length > 0;
    const result = isWatched ? undefined : tryCommand(this.root, args, { ...caller, variables });
    const [program, ...words] = [...wrapper, this.launcher, ...args];
    return result?.then(withJson) ?? run(program, words, { ...caller, env: variables });
  }

  /** Runs a task of a checkout. */
  task(
    args: string[],
    { cwd = ".", env, source = SOURCE, ...options }: RunOptions & { source?: string } = {},
  ): Promise<RunResult> {
    const variables = {
      ...CACHE,
      HOME: this.home,
      TMPDIR: this.temp,
      INIT_CWD: this.path(cwd),
      ...env,
    };
    const task = ["task", "-q", "--config", join(source, "deno.json"), ...args];
    return run(Deno.execPath(), task, { ...options, cwd: this.path(cwd), env: variables });
  }

  /** The settings file that holds the hooks. */
  get settings(): string {
    const { scope } = this.json(".claude/vaultgate/install.json");
    if (scope === "user") return join(this.home, ".claude/settings.json");
    return this.path(scope === "local" ? ".claude/settings.local.json" : ".claude/settings.json");
  }

  /** The installed command of one hook. */
  hookCommand(script: string, event: string): string {
    const installed: Hooks = this.json(this.settings).hooks;
    const command = installed[event].flatMap(({ hooks }) => hooks).map(({ command }) =>
      String(command)
    ).find((each) => each.includes(`/hooks/${script}.ts`));
    assert(command, `No ${event} hook runs "${script}".`);
    return command;
  }

  /** Gives a function that puts the folders back as they are now. */
  async checkpoint(folders: string[]): Promise<() => Promise<void>> {
    const store = Deno.makeTempDirSync({ dir: this.base });
    const pairs = folders.map((folder, at) => [this.path(folder), `${store}/${at}`]);
    const copy = async (list: string[][]) => {
      const lines = list.map(([from, to]) => `rm -rf '${to}'; cp -Rp '${from}' '${to}'`);
      succeeded(await run("sh", ["-ec", lines.join("; ")]));
    };
    await copy(pairs);
    return () => copy(pairs.map((pair) => pair.toReversed()));
  }

  /** A session that has started, and fires the installed hooks. */
  async session(
    { cwd = ".", variables, source = "startup", ...options }: SessionOptions = {},
  ): Promise<Session> {
    const { hooks } = this.json(this.settings);
    const session = new StandIn({
      hooks,
      cwd: this.path(cwd),
      home: this.home,
      variables: { PATH, TMPDIR: this.temp, ...this.cacheVariables, ...variables },
      runShell: shellFor(this.root),
      ...options,
    });
    return Object.assign(session, { started: await session.fire("SessionStart", { source }) });
  }

  /** Writes a plan by hand. `steps` gives each step's name and repos. */
  plan(steps: StepRepos = { schema: "api", queue: "worker" }, id = "shop/limits"): PlanPaths {
    const folder = join(this.vault, id.replace("/", "/plans/"));
    const rows = Object.entries(steps).map(([name, repo], at) => ({
      id: `step-0${at + 1}-${name}`,
      repo,
    }));
    const table = rows.map(({ id, repo }) => `| [[${id}]] | ${repo} | pending |\n`).join("");
    const text =
      `# Limits\n\n## Goal\nLimit calls.\n\n## Steps\n| Step | Repo | Status |\n|---|---|---|\n${table}`;
    return {
      id,
      folder,
      ledger: join(folder, "ledger.jsonl"),
      master: this.write(join(folder, "00-master-plan.md"), text),
      steps: rows.map(({ id, repo }) =>
        this.write(join(folder, `${id}.md`), `## Plan\nRepo: ${repo}\nDone when: it works.\n`)
      ),
    };
  }

  /** What `plan:status --json` says of a plan. */
  async status({ id }: Pick<PlanPaths, "id">): Promise<Json> {
    return succeeded(await this.cli(["plan:status", id, "--json"])).json.plans[0];
  }

  /** The plan's state, then each step's. */
  async states(plan: Pick<PlanPaths, "id">): Promise<string[]> {
    const { state, steps } = await this.status(plan);
    return [state, ...steps.map((step: Json) => step.state)];
  }
}

/** An installed workspace. `repos: ["."]` makes it a single repo. Its vault is `vault/`, also then. */
export async function workspace(
  {
    repos = ["api", "worker", "web"],
    name,
    whole = WHOLE_INSTALL_TESTS.test(Deno.mainModule),
    ...options
  }: WorkspaceOptions = {},
): Promise<Scratch> {
  const scratch = new Scratch(name);
  await Promise.all(repos.map((repo) => scratch.repo(repo)));
  if (!Deno.mainModule.endsWith("/data_folder_test.ts")) scratch.fixDataFolder();
  const install = whole ? init : initWithSharedScripts;
  scratch.vault =
    (await install({ workspace: scratch.root, vault: "vault", ...options }, scratch.environment()))
      .vault;
  return scratch;
}

let reports = 0;

/** An executor that makes `moves` and then reports. */
export function execute(note: string, ...moves: Move[]): ToolMove {
  return dispatch("executor", note, ...moves, `Did the work (${++reports}).`);
}

export function review(note: string, ...replies: Move[]): ToolMove {
  const approval = note.endsWith("00-master-plan.md") ? "PLAN APPROVED" : "APPROVED";
  return dispatch("reviewer", note, ...replies.length ? replies : [approval]);
}

/** Plays moves that must all pass. */
export async function play(session: StandIn, ...moves: ToolMove[]): Promise<void> {
  for (const move of moves) allowed(await session.call(move));
}

/** A workspace with a session attached to an approved plan. */
export async function underway(steps?: StepRepos, options?: WorkspaceOptions): Promise<Underway> {
  const w = await workspace(options);
  const plan = w.plan(steps);
  const session = await w.session();
  await play(session, review(plan.master));
  return Object.assign(w, { p: plan, s: session });
}

/** Starts an agent and leaves it running. `background` is as the client reports a launch. */
export async function launch(
  session: StandIn,
  type: string,
  prompt: string,
  { background = false } = {},
): Promise<Agent> {
  const call = {
    tool_name: "Agent",
    tool_use_id: crypto.randomUUID(),
    tool_input: { subagent_type: type, prompt },
  };
  const { input } = allowed(await session.fire("PreToolUse", call));
  assert(input, "The hook gave the agent no prompt.");
  const agent = await session.startAgent(type, String(input.prompt));
  if (background) {
    await session.fire("PostToolUse", {
      ...call,
      tool_response: { status: "async_launched", agentId: agent.agent_id },
    });
  }
  return agent;
}

/** Starts an agent's shell command and leaves it running. Gives a function that ends it. */
export async function startCommand(
  session: StandIn,
  agent: Agent | undefined,
  input: JsonObject,
): Promise<() => Promise<Reply>> {
  const call = { ...agent, tool_name: "Bash", tool_use_id: crypto.randomUUID(), tool_input: input };
  allowed(await session.fire("PreToolUse", call));
  return () => session.fire("PostToolUse", call);
}

/** Runs an installed script with a fault, `kill N` or `full N`, at its Nth change to the disk. */
export function withFault(
  w: Scratch,
  fault: string,
  script: string,
  args: string[],
  options: RunOptions = {},
): Promise<RunResult> {
  const install = w.scripts;
  return run(Deno.execPath(), [
    ...["run", "-RWE", "--allow-run", "--no-config", "--import-map", `${install}/${IMPORT_MAP}`],
    ...["--preload", join(SOURCE, "tests/support/fault_at.ts"), `${install}/${script}`, ...args],
  ], {
    cwd: w.root,
    ...options,
    env: { ...w.cacheVariables, HOME: w.home, FAULT: fault, ...options.env },
  });
}

/** Kills a command at its `step`th change to the disk. Gives whether it got that far. */
export async function killedAt(
  w: Scratch,
  step: number,
  script: string,
  args: string[],
  options?: RunOptions,
): Promise<boolean> {
  const { code, stderr } = await withFault(
    w,
    `kill ${step}`,
    `scripts/${script}.ts`,
    args,
    options,
  );
  assert(code === 0 || code === 137, stderr);
  return code === 137;
}

/** Plays a reviewer on a step, and gives the prompt that it got. */
export async function promptOfReview(
  w: { s: StandIn },
  note: string,
  ...replies: Move[]
): Promise<string> {
  const known = w.s.transcript.told.length;
  await play(w.s, review(note, ...replies));
  const told = w.s.transcript.told.slice(known).find(({ who }) => who === "reviewer");
  assert(told, "No reviewer started.");
  return told.text;
}

export function close(w: Scratch & { p: PlanPaths }): Promise<RunResult> {
  return w.cli(["plan:close", w.p.id, "--summary", "Done."]);
}

/** A fresh copy of this checkout, beside the scratch workspace. */
export function checkout(w: Scratch): string {
  const source = join(w.base, "checkout");
  for (const folder of ["hooks", "lib", "scripts", "templates"]) {
    copyFolder(join(SOURCE, folder), join(source, folder));
  }
  for (const file of ["deno.json", ".gitignore"]) {
    w.write(join(source, file), w.read(join(SOURCE, file)));
  }
  return source;
}
