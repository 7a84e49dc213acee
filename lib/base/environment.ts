import type { Warner } from "./errors.ts";
import { realTarget } from "./paths.ts";

/** The process's folder, variables and clock. `lib/` takes this and reads no variables itself. */
export interface Environment extends Warner {
  /** The caller's folder. */
  cwd: string;
  home?: string;
  /** The Claude Code session that runs this script, if one does. */
  session?: string;
  /** Whether Claude Code started this process. */
  inClient: boolean;
  get(name: string): string | undefined;
  now(): Date;
}

/** Each agent of `plan:run` is a client of its own. This names the one session that they all work in. */
export const RUNNER = "VAULTGATE_RUN";

/** A variable of this process. */
export function variable(name: string): string | undefined {
  return Deno.env.get(name) || undefined;
}

export function processEnvironment(show: (warning: string) => void = () => {}): Environment {
  const warned = new Set<string>();

  const caller = variable("INIT_CWD");
  const session = variable(RUNNER) ?? variable("CLAUDE_CODE_SESSION_ID");
  return {
    cwd: caller?.startsWith("/") ? realTarget(caller) : Deno.cwd(),
    home: variable("HOME"),
    session,
    inClient: Boolean(session ?? variable("CLAUDECODE")),
    get: variable,
    now: () => new Date(),
    warn(message: string): void {
      if (!warned.has(message)) show(message);
      warned.add(message);
    },
  };
}

/** Claude Code's own folder. */
export function claudeHome(env: Environment): string {
  return env.get("CLAUDE_CONFIG_DIR") ?? `${env.home ?? ""}/.claude`;
}

/** These are about vaultgate's own process, and would point another program at the wrong folder. */
const OWN = /^(INIT_CWD|VAULTGATE_WORKSPACE|GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE))$/;

/** Every variable of the person's, for a program that acts as them. It needs the whole grant. */
export function personsVariables(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !OWN.test(name)),
  );
}
