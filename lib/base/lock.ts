import { Failure, unlessMissing } from "./errors.ts";

/** Long enough for dozens of writers at once, and short of a hook's time-out. */
const WAIT_SECONDS = 20;

/**
 * Runs `action` while holding the kernel's lock on a folder. No lock file exists for a sync tool to
 * see, every process agrees on what to lock, and the lock dies with its process. Not re-entrant.
 */
export async function withLock<T>(
  folder: string,
  action: () => T | Promise<T>,
  seconds = WAIT_SECONDS,
): Promise<T> {
  using handle = Deno.openSync(folder);
  const deadline = Date.now() + seconds * 1000;
  // A blocking lock cannot be cancelled, and would keep the process alive past its deadline.
  while (!handle.tryLockSync(true)) {
    if (Date.now() > deadline) {
      throw new Failure(
        `Cannot lock "${folder}": another process has held it for ${seconds} seconds. Try again.`,
      );
    }
    await new Promise((resolve) => setTimeout(resolve, 5 + Math.random() * 30));
  }
  return await action();
}

/** Creates and locks a folder, unless it is locked already. Close the handle to unlock it. */
export function lockIfFree(folder: string): Deno.FsFile | undefined {
  Deno.mkdirSync(folder, { recursive: true });
  const handle = Deno.openSync(folder);
  if (handle.tryLockSync(true)) return handle;
  handle.close();
}

export function isLocked(folder: string): boolean {
  using handle = unlessMissing(() => Deno.openSync(folder));
  return handle?.tryLockSync(false) === false;
}
