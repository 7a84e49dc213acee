// Runs a script in the test's own process, since starting Deno and loading the modules is most of a
// script's cost. While it runs, the script sees a `Deno` of its own, which holds it to its grant.
import { AsyncLocalStorage } from "node:async_hooks";
import { resolve } from "@std/path";
import { isWithin } from "../../lib/base/paths.ts";
import type { ProgramResult } from "../../lib/base/programs.ts";

/** One of Deno's permission sets. Every script may read. */
export interface Permissions {
  write?: string[] | true;
  run?: string[] | true;
  env: string[] | true;
}

export interface ScriptCall {
  /** The path from the checkout's top. */
  script: string;
  args: string[];
  cwd: string;
  variables: Record<string, string>;
  input?: string | Uint8Array<ArrayBuffer>;
  permissions: Permissions;
}

const real = { Deno, console };
const running = new AsyncLocalStorage<{ globals: typeof real }>();
for (const name of ["Deno", "console"] as const) {
  Object.defineProperty(globalThis, name, {
    get: () => (running.getStore()?.globals ?? real)[name],
  });
}

// Waiting for the disk matters only if the machine fails, and takes a tenth of the tests' time.
Deno.FsFile.prototype.syncSync = Deno.FsFile.prototype.syncDataSync = () => {};

class Exit extends Error {}

function requireGrant(kind: string, name: string, isGranted: boolean): void {
  if (!isGranted) throw new Deno.errors.NotCapable(`Requires ${kind} access to "${name}"`);
}

// deno-lint-ignore no-explicit-any
type Arguments = any[];

const first = ([path]: Arguments): string[] => [path];
const both = ([from, to]: Arguments): string[] => [from, to];
const inFolder = ([options]: Arguments): string[] => [options?.dir ?? "/"];

/** Deno's functions that change the disk, each with the paths that a call changes. */
const WRITERS: Record<string, (args: Arguments) => string[]> = {
  mkdirSync: first,
  removeSync: first,
  chmodSync: first,
  utimeSync: first,
  writeFileSync: first,
  writeTextFileSync: first,
  renameSync: both,
  linkSync: both,
  copyFileSync: ([, to]) => [to],
  symlinkSync: () => ["/"],
  makeTempDirSync: inFolder,
  makeTempFileSync: inFolder,
  openSync: ([path, options]) => options?.write || options?.append ? [path] : [],
};

function limitWriting({ cwd, permissions: { write = [] } }: ScriptCall): object {
  const mayWrite = (path: string): boolean =>
    write === true || write.some((folder) => isWithin(folder, resolve(cwd, path)));
  return Object.fromEntries(
    Object.entries(WRITERS).map(([name, pathsOf]) => [name, (...args: Arguments) => {
      for (const path of pathsOf(args)) requireGrant("write", path, mayWrite(path));
      return Reflect.get(real.Deno, name)(...args);
    }]),
  );
}

function limitVariables({ variables, permissions: { env } }: ScriptCall): object {
  const mayRead = (name: string): boolean =>
    env === true ||
    env.some((each) => each.endsWith("*") ? name.startsWith(each.slice(0, -1)) : each === name);
  return {
    get(name: string): string | undefined {
      requireGrant("env", name, mayRead(name));
      return variables[name];
    },
    toObject(): Record<string, string> {
      requireGrant("env", "every variable", env === true);
      return { ...variables };
    },
  };
}

function limitPrograms({ cwd, permissions: { run = [] } }: ScriptCall): typeof Deno.Command {
  return class extends real.Deno.Command {
    constructor(program: string, options: Deno.CommandOptions) {
      requireGrant("run", program, run === true || run.includes(program));
      super(program, { ...options, cwd: options.cwd ?? cwd });
    }
  };
}

function makeInput(input: ScriptCall["input"] = ""): object {
  let unread = typeof input === "string" ? new TextEncoder().encode(input) : input;
  return {
    isTerminal: () => false,
    readSync(buffer: Uint8Array): number | null {
      const part = unread.subarray(0, buffer.length);
      buffer.set(part);
      unread = unread.subarray(part.length);
      return part.length || null;
    },
  };
}

class Output {
  text = "";
  isTerminal = (): boolean => false;
  print = (line: unknown): void => {
    this.text += `${typeof line === "string" ? line : Deno.inspect(line)}\n`;
  };
  writeSync(bytes: Uint8Array): number {
    this.text += new TextDecoder().decode(bytes);
    return bytes.length;
  }
}

/** A module runs only once, so the statements below the script's imports are made into a function. */
async function loadAsFunction(script: string): Promise<() => Promise<void>> {
  const url = new URL(`../../${script}`, import.meta.url);
  const [, imports, body] = /^([^]* from "[^"]+";\n)([^]*)$/.exec(Deno.readTextFileSync(url))!;
  const text = `${imports}export default async () => {${body}}`.replace(
    /(from |import\()"(\.[^"]+)"/g,
    (_, word, module) => `${word}"${new URL(module, url)}"`,
  );
  return (await import(`data:application/typescript,${encodeURIComponent(text)}`)).default;
}

const loaded = new Map<string, Promise<() => Promise<void>>>();

export async function runInProcess(call: ScriptCall): Promise<ProgramResult> {
  const main = await loaded.getOrInsertComputed(call.script, loadAsFunction);
  const stdout = new Output();
  const stderr = new Output();
  const own = {
    ...real.Deno,
    ...limitWriting(call),
    env: limitVariables(call),
    Command: limitPrograms(call),
    args: call.args,
    cwd: () => call.cwd,
    stdin: makeInput(call.input),
    stdout,
    stderr,
    exitCode: 0,
    exit(code: number): never {
      own.exitCode = code;
      throw new Exit();
    },
  };
  const globals = { Deno: own, console: { log: stdout.print, error: stderr.print } };
  const context = { globals: globals as unknown as typeof real };
  const { stackTraceLimit } = Error;
  try {
    await running.run(context, main);
  } catch (error) {
    if (!(error instanceof Exit)) throw error;
  } finally {
    // Deno may start the next test in this context.
    context.globals = real;
    // A hook turns stacks off, and a failing test needs them.
    Error.stackTraceLimit = stackTraceLimit || Error.stackTraceLimit;
  }
  return { code: own.exitCode, stdout: stdout.text, stderr: stderr.text };
}
