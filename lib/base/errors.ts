/** An expected error. Its message names the cause and the fix, and is shown without a stack. */
export class Failure extends Error {}

/** A usage error, or an action that a gate refuses. Commands exit with 2 for it. */
export class Refusal extends Failure {}

/** One line that tells a person what went wrong. */
export function explain(error: unknown): string {
  if (error instanceof Failure) return error.message;
  if (error instanceof Deno.errors.NotCapable) {
    return `${error.message.split(", run again")[0]}, which this script is not granted. ` +
      'If vaultgate was upgraded, restart Claude Code. If the vault has moved, run "vaultgate init" again.';
  }
  return error instanceof Error ? `${error.name}: ${error.message}` : String(error);
}

/** Whether the error comes from the input or the machine, and not from a bug. */
export function isExpected(error: unknown): boolean {
  return error instanceof Failure || error instanceof Deno.errors.NotCapable ||
    (error instanceof Error && error.message.includes("(os error "));
}

/** Runs a file operation, and gives `undefined` when nothing is at its path. */
export function unlessMissing<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return;
    throw error;
  }
}

/** Tells the person of a problem that did not stop the work. */
export interface Warner {
  warn(message: string): void;
}

type Optional<T> = T extends Promise<infer Value> ? Promise<Value | undefined> : T | undefined;

/** Runs optional work, sync or async. An expected error goes to `report`, and gives `undefined`. */
export function unlessFailed<T>(action: () => T, report?: (cause: string) => void): Optional<T> {
  const handle = (error: unknown): void => {
    if (!isExpected(error)) throw error;
    report?.(explain(error));
  };
  try {
    const result = action();
    return (result instanceof Promise ? result.catch(handle) : result) as Optional<T>;
  } catch (error) {
    return handle(error) as Optional<T>;
  }
}

/** Like `unlessFailed`, but the error becomes a warning that starts with `lead`. */
export function warnOnFailure<T>(env: Warner, lead: string, action: () => T): Optional<T> {
  return unlessFailed(action, (cause) => env.warn(`${lead} ${cause}`));
}
