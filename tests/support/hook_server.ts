// Runs one session's hook scripts one after another in this process, which `hook_relay.sh` starts
// with the permissions, folder and variables of the hook's own command. A request is three lines:
// the script, its argument and its input. A reply is a line with a size, then that much output.
const [folder] = Deno.args;
const IDLE_LIMIT_MS = 120_000;
const writeOutput = Deno.stdout.writeSync.bind(Deno.stdout);
const runsOfScript = new Map<string, number>();
let lastRequest = Date.now();

async function* requests(): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  const buffer = new Uint8Array(64 * 1024);
  let text = "";
  for (let size; (size = await Deno.stdin.read(buffer)) !== null;) {
    text += decoder.decode(buffer.subarray(0, size), { stream: true });
    if (!text.endsWith("\n")) continue;
    const lines = text.split("\n");
    if (lines.length <= 3) continue;
    text = "";
    yield lines;
  }
}

/** Runs a script as if it had been started with this argument and input, and gives its output. */
async function runScript(script: string, argument: string, input: string): Promise<Uint8Array[]> {
  let unread = new TextEncoder().encode(input);
  const output: Uint8Array[] = [];
  Deno.args[0] = argument;
  Deno.stdin.readSync = (buffer) => {
    const part = unread.subarray(0, buffer.length);
    buffer.set(part);
    unread = unread.subarray(part.length);
    return part.length || null;
  };
  Deno.stdout.writeSync = (bytes) => {
    output.push(bytes.slice());
    return bytes.length;
  };
  // A new query has Deno run the script again. The modules that it imports stay loaded.
  const run = (runsOfScript.get(script) ?? 0) + 1;
  runsOfScript.set(script, run);
  await import(`file://${script.split("/").map(encodeURIComponent).join("/")}?${run}`);
  return output;
}

function reply(output: Uint8Array[]): void {
  const size = output.reduce((sum, bytes) => sum + bytes.length, 0);
  for (const bytes of [new TextEncoder().encode(`${size}\n`), ...output]) {
    for (let done = 0; done < bytes.length;) done += writeOutput(bytes.subarray(done));
  }
}

/** The server ends when its workspace is removed, or when an interrupted test has left it behind. */
function exitIfAbandoned(): void {
  if (Date.now() - lastRequest > IDLE_LIMIT_MS) Deno.exit();
  try {
    Deno.statSync(folder);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) Deno.exit();
    throw error;
  }
}

setInterval(exitIfAbandoned, 500);
for await (const [script, argument, input] of requests()) {
  lastRequest = Date.now();
  reply(await runScript(script, argument, input));
}
