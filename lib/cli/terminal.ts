import { personsVariables } from "../base/environment.ts";
import { runProgram } from "../base/programs.ts";
import { writeAll } from "../base/write.ts";

const QUIET_MS = 500;

/** A counter on one line of a terminal. It shows only once the work has taken a while. */
export function progressLine(label: string): { show(done: number): void } & Disposable {
  const isTerminal = Deno.stderr.isTerminal();
  const write = (text: string): void =>
    writeAll(Deno.stderr, new TextEncoder().encode(`\r\x1b[K${text}`));
  let due = Date.now() + QUIET_MS;
  let shown = false;
  return {
    show(done: number): void {
      if (!isTerminal || Date.now() < due) return;
      due = Date.now() + 100;
      shown = true;
      write(`${label}: ${done}`);
    },
    [Symbol.dispose](): void {
      if (shown) write("");
    },
  };
}

/** Aborted by Ctrl-C, `kill` or a closed terminal. A second signal ends the process at once. */
export async function interruption(): Promise<AbortSignal> {
  const controller = new AbortController();
  // Under `nohup` a child inherits that SIGHUP is ignored, and survives it.
  const { code } = await runProgram("sh", ["-c", "kill -HUP $$"], {
    variables: personsVariables(),
  });
  const interrupt = (): void => controller.signal.aborted ? Deno.exit(130) : controller.abort();
  Deno.addSignalListener("SIGINT", interrupt);
  Deno.addSignalListener("SIGTERM", interrupt);
  // Once Deno listens for any signal, it no longer ignores this one by itself.
  Deno.addSignalListener("SIGHUP", code ? interrupt : () => {});
  return controller.signal;
}
