import { Failure } from "../vault/failure.ts";
import { decodeText, MIB } from "../vault/read.ts";
import { writeAll } from "../vault/write.ts";

const QUIET_MS = 500;

/** Standard input as text. */
export function readInput(limit: number): string {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let chunk, read; (read = Deno.stdin.readSync(chunk = new Uint8Array(64 * 1024))) !== null;) {
    if ((size += read) > limit) {
      throw new Failure(`Cannot read the input: it is over the limit of ${limit / MIB} MiB.`);
    }
    chunks.push(chunk.slice(0, read));
  }
  const bytes = new Uint8Array(size);
  chunks.reduce((at, chunk) => (bytes.set(chunk, at), at + chunk.length), 0);
  return decodeText(bytes, "the input").text;
}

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
      [due, shown] = [Date.now() + 100, true];
      write(`${label}: ${done}`);
    },
    [Symbol.dispose](): void {
      if (shown) write("");
    },
  };
}
