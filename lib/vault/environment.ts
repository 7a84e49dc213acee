import { realTarget } from "./paths.ts";

/** What a script knows of the world around it. `lib/` takes this and reads no variables itself. */
export interface Environment {
  /** The caller's folder. */
  cwd: string;
  home?: string;
  /** The Claude Code session that runs this script, if one does. */
  session?: string;
  /** Whether Claude Code started this process. */
  inClient: boolean;
  get(name: string): string | undefined;
  now(): Date;
  /** Tells the person of something that did not stop the work. */
  warn(message: string): void;
}

export function processEnvironment(show: (warning: string) => void = () => {}): Environment {
  const warned = new Set<string>();
  const get = (name: string): string | undefined => Deno.env.get(name) || undefined;
  const caller = get("INIT_CWD");
  const session = get("CLAUDE_CODE_SESSION_ID");
  return {
    cwd: caller?.startsWith("/") ? realTarget(caller) : Deno.cwd(),
    home: get("HOME"),
    session,
    inClient: Boolean(session ?? get("CLAUDECODE")),
    get,
    now: () => new Date(),
    warn(message: string): void {
      if (!warned.has(message)) show(message);
      warned.add(message);
    },
  };
}

/** Those of the named variables that are set, for a child process with a cleared environment. */
export function passOn(env: Environment, names: readonly string[]): Record<string, string> {
  return Object.fromEntries(names.flatMap((name) => {
    const value = env.get(name);
    return value === undefined ? [] : [[name, value]];
  }));
}

/** Claude Code's own folder. */
export function claudeHome(env: Environment): string {
  return env.get("CLAUDE_CONFIG_DIR") ?? `${env.home ?? ""}/.claude`;
}
