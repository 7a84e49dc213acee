import type { Warner } from "./errors.ts";
import { realTarget } from "./paths.ts";
import { isInGit, statOf } from "./read.ts";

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

/** The variable that names the session which all agents of one `plan:run` share. */
export const RUNNER = "VAULTGATE_RUN";

/** Reads an environment variable. An empty one counts as unset. */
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

/** These variables describe vaultgate's process, and would misdirect another program. */
const OWN_VARIABLES = /^(INIT_CWD|VAULTGATE_WORKSPACE|GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE))$/;

/** The user's whole environment, for their own programs. This needs unrestricted `--allow-env`. */
export function personsVariables(): Record<string, string> {
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !OWN_VARIABLES.test(name)),
  );
}

/** Changes a variable for this process and the programs that it starts. */
export function setVariable(name: string, value: string | undefined): void {
  if (value === undefined) Deno.env.delete(name);
  else Deno.env.set(name, value);
}

let isVaultInCode = (): boolean => true;

/** Records which vault this process writes notes to. Where that is, is looked up once and only if needed. */
export function setWrittenVault(vault: string): void {
  let isInCode: boolean | undefined;
  isVaultInCode = () => isInCode ??= !statOf(`${vault}/.git`) && isInGit(vault);
}

/** Whether that vault is inside a code repo, so that formatters run over it. */
export function needsMarks(): boolean {
  return isVaultInCode();
}
