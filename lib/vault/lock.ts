import { Failure } from "./failure.ts";

const WAIT_SECONDS = 15;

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
  if (!handle.tryLockSync(true)) {
    const deadline = Promise.withResolvers<never>();
    const message = `Cannot lock "${folder}": another process has held it for ${seconds} ` +
      "seconds. Try again.";
    const timer = setTimeout(() => deadline.reject(new Failure(message)), seconds * 1000);
    await Promise.race([handle.lock(true), deadline.promise]).finally(() => clearTimeout(timer));
  }
  return await action();
}
