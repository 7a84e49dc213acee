// Starts and signals other programs. No other file does.
import { variablesForGit } from "./credentials.ts";
import { type Environment, personsVariables } from "./environment.ts";

import { clip, count, oneLine, splitLines } from "./text.ts";

/** The variables that a program inherits from the user. A final `*` stands for the rest of a name. */
export const INHERITED: string[] = [
  "PATH HOME TMPDIR XDG_CACHE_HOME XDG_CONFIG_HOME",
  "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy",
  "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS DENO_CERT DENO_TLS_CA_STORE",
  "DENO_DIR DENO_AUTH_TOKENS JSR_URL NPM_CONFIG_REGISTRY",
  "GIT_CONFIG_* GIT_SSL_* GIT_EXEC_PATH GIT_SSH GIT_SSH_COMMAND GIT_ASKPASS SSH_AUTH_SOCK SUDO_UID",
].flatMap((names) => names.split(" "));

/** The inherited variables that are set. Deno cannot list them, so each `*` is spelled out. */
export function inheritedVariables(env: Environment): Record<string, string> {
  const length = Math.min(Number(env.get("GIT_CONFIG_COUNT")) || 0, 1000);
  const pairs = Array.from({ length }, (_, at) => [`KEY_${at}`, `VALUE_${at}`]).flat();
  const endings: Record<string, string[]> = {
    "GIT_CONFIG_*": ["GLOBAL", "SYSTEM", "NOSYSTEM", "PARAMETERS", "COUNT", ...pairs],
    "GIT_SSL_*": ["CAINFO", "CAPATH", "CERT", "KEY", "NO_VERIFY"],
  };
  const names = INHERITED.flatMap((name) =>
    endings[name]?.map((end) => name.replace("*", end)) ?? name
  );
  return Object.fromEntries(names.flatMap((name) => {
    // An empty variable reads as unset, but git needs a value for each key that it counts.
    const value = env.get(name) ?? (name.startsWith("GIT_CONFIG_VALUE_") ? "" : undefined);
    return value === undefined ? [] : [[name, value]];
  }));
}

/** The exit code for a program that is not there, as in a shell. */
export const MISSING = 127;
const KILLED = 137;

export interface ProgramOptions {
  cwd?: string;
  /** The program's whole environment. */
  variables: Record<string, string>;
  input?: string;
  /** The program is killed after this long. */
  seconds?: number;
  /** Whether it gets a process group of its own, which ends with it. It then has no terminal. */
  isApart?: boolean;
}

/** The bounds on every program of a process that nobody is watching. */
interface Supervision {
  /** Ends the programs that are running. Later ones still run, to tidy up. */
  stop: AbortSignal;
  /** How long a program may take. */
  seconds: number;
}

let supervision: Supervision | undefined;

export function supervisePrograms(bounds: Supervision): void {
  supervision = bounds;
}

/** The limit for a program that has none of its own. */
function defaultSeconds(): number | undefined {
  return supervision?.stop.aborted ? TIDY_SECONDS : supervision?.seconds;
}

/** How long a program may take that starts after the run was stopped. */
const TIDY_SECONDS = 30;

/** How long a program has to end by itself, or to remove its lock files, before it is killed. */
const GRACE_MS = 3000;

/** Runs a program, and ends its process group if this process is killed. */
const ORPHAN_GUARD =
  `command -v "$1" >/dev/null || { echo "\\"$1\\" is not on PATH." >&2; exit ${MISSING}; }
{ while kill -0 $PPID; do sleep 1; done; kill -INT 0; sleep 3; kill -TERM 0; } </dev/null >/dev/null 2>&1 &
exec "$@"`;

export interface ProgramResult {
  code: number;
  stdout: string;
  stderr: string;
  /** The raw stdout. Decoding drops a byte order mark and replaces bytes that are not UTF-8. */
  bytes?: Uint8Array;
}

/** Starts a program, for a caller that follows its streams itself. */
export function startProgram(
  program: string,
  args: string[],
  options: Deno.CommandOptions,
): Deno.ChildProcess {
  return new Deno.Command(program, { ...options, args }).spawn();
}

/** Signals a process group, unless it has ended. Group 0 is this process's own. */
export function signalGroup(group: number, signal: Deno.Signal): void {
  try {
    Deno.kill(-group, signal);
  } catch (error) {
    // macOS denies permission when the group holds only processes that have exited.
    const { NotFound, PermissionDenied } = Deno.errors;
    if (!(error instanceof NotFound || error instanceof PermissionDenied)) throw error;
  }
}

/** Calls `end` when the program is late or the run is stopped, until the returned function is called. */
function watchLimits(
  seconds: number | undefined,
  isApart: boolean | undefined,
  end: (reason: string) => void,
): () => void {
  const endLate = (): void =>
    end(`It took more than ${count(Math.ceil(seconds!), "second")}, and was ended.`);
  // The git commands that record a run's work are quick, and get time to finish.
  const endStopped = (): void =>
    Deno.unrefTimer(setTimeout(end, isApart ? 0 : GRACE_MS, "The run was interrupted."));
  // `setTimeout` would slow a hook by a quarter of Deno's start-up time.
  const limit = seconds ? AbortSignal.timeout(Math.ceil(seconds * 1000)) : undefined;
  limit?.addEventListener("abort", endLate);
  supervision?.stop.addEventListener("abort", endStopped);
  return () => {
    limit?.removeEventListener("abort", endLate);
    supervision?.stop.removeEventListener("abort", endStopped);
  };
}

/**
 * Runs a program to its end. It gets only the variables given, because Deno refuses to start one
 * while LD_LIBRARY_PATH is set, and an inherited GIT_DIR would point git at another repo.
 */
export async function runProgram(
  program: string,
  args: string[],
  { cwd, variables, input, isApart, seconds = defaultSeconds() }: ProgramOptions,
): Promise<ProgramResult> {
  const child = startProgram(program, args, {
    cwd,
    clearEnv: true,
    env: variables,
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
    detached: isApart,
  });
  if (isApart) child.ref();
  const output = child.output();
  const late = Promise.withResolvers<Pick<Deno.CommandOutput, "code" | "stdout" | "stderr">>();
  let cause: string | undefined;
  let isRunning = true;
  child.status.then(({ code }) => {
    isRunning = false;
    if (isApart && !cause) signalGroup(child.pid, "SIGKILL");
    // A daemon that it started may keep the output open.
    const empty = { code, stdout: new Uint8Array(), stderr: new Uint8Array() };
    if (isApart) Deno.unrefTimer(setTimeout(late.resolve, 5 * GRACE_MS, empty));
  });
  const stopWatching = watchLimits(seconds, isApart, async (reason) => {
    if (isRunning && isApart) {
      cause = reason;
      // A commit hook that has set the person's edits aside puts them back on this signal, as on
      // Ctrl-C. It outlasts git, and has ended once the output is closed.
      signalGroup(child.pid, "SIGINT");
      await Promise.race([
        output,
        new Promise((wake) => Deno.unrefTimer(setTimeout(wake, GRACE_MS))),
      ]);
      signalGroup(child.pid, "SIGKILL");
    }
    if (isRunning) child.kill("SIGKILL");
    // A child of the program may keep the output open, so do not wait for the output to end.
    child.unref();
    cause = reason;
    late.resolve({ code: KILLED, stdout: new Uint8Array(), stderr: new Uint8Array() });
  });
  const stdin = input === undefined ? undefined : child.stdin.getWriter();
  const [{ code, stdout, stderr }] = await Promise.all([
    Promise.race([output, late.promise]).finally(stopWatching),
    // If the program stops reading, its exit code and stderr say why.
    stdin?.write(new TextEncoder().encode(input)).then(() => stdin.close()).catch(() => false),
  ]);
  if (cause) return { code: KILLED, stdout: "", stderr: cause, bytes: new Uint8Array() };
  const decoder = new TextDecoder();
  return { code, stdout: decoder.decode(stdout), stderr: decoder.decode(stderr), bytes: stdout };
}

/** Runs one of the person's own programs with their whole environment. A missing one exits with 127. */
export async function runAsPerson(
  words: string[],
  options: Partial<ProgramOptions>,
): Promise<ProgramResult> {
  // Such a program may start hooks, signers and helpers, which must not hang or outlive a run.
  const isApart = options.isApart ?? supervision !== undefined;
  const [program, ...args] = isApart ? ["sh", "-c", ORPHAN_GUARD, "sh", ...words] : words;
  try {
    return await runProgram(program, args, {
      ...options,
      isApart,
      variables: {
        ...personsVariables(),
        ...words[0] === "git" && variablesForGit(words.slice(1)),
        ...options.variables,
      },
    });
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
    return { code: MISSING, stdout: "", stderr: `"${program}" is not on PATH.` };
  }
}

/** The end of what a failed program said, where the cause usually is. */
export function lastWords({ code, stdout, stderr }: ProgramResult, most = 8): string {
  const lines = splitLines(`${stdout}\n${stderr}`).filter((line) =>
    line.trim() && !line.startsWith("hint:")
  );
  return lines.slice(-most).map((line) => clip(oneLine(line), 300)).join("\n") ||
    `It exited with ${code}.`;
}
