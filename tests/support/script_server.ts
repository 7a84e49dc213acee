// Runs installed scripts one after another in this process, which `relay.sh` starts with the
// permissions of their own command. The relay writes a call's words, variables and input to files,
// and then sends a byte. A reply is a line with the exit code and a size, then that much output.
const [server] = Deno.args;
const readRequest = Deno.stdin.read.bind(Deno.stdin);
const writeReply = Deno.stdout.writeSync.bind(Deno.stdout);
const { get, toObject } = Deno.env;
const { exit } = Deno;
const runsOfScript = new Map<string, number>();

class Exit extends Error {}

function readList(name: string): string[] {
  return Deno.readTextFileSync(`${server}.${name}`).split("\0").slice(0, -1);
}

/** Gives scripts the call's variables. Deno is still asked for each, so that it checks the grant. */
function useVariables(): void {
  const variables = Object.fromEntries(
    readList("variables").map((each) => each.split(/=(.*)/s, 2)),
  );
  Deno.env.get = (name) => {
    get(name);
    return variables[name];
  };
  Deno.env.toObject = () => {
    toObject();
    return { ...variables };
  };
}

/** Gives scripts the call's input, and collects their output. */
function useStreams(): Uint8Array[] {
  let unread = Deno.readFileSync(`${server}.input`);
  const output: Uint8Array[] = [];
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
  console.log = (text) => output.push(new TextEncoder().encode(`${text}\n`));
  return output;
}

/** Runs a script as if it had just been started, and gives its exit code. */
async function runScript(): Promise<number> {
  const [folder, script, ...args] = readList("words");
  Deno.chdir(folder);
  Deno.args.splice(0, Infinity, ...args);
  Deno.exitCode = 0;
  Deno.exit = (code = 0) => {
    Deno.exitCode = code;
    throw new Exit();
  };
  // A new query has Deno run the script again. The modules that it imports stay loaded.
  const run = (runsOfScript.get(script) ?? 0) + 1;
  runsOfScript.set(script, run);
  try {
    await import(`file://${script.split("/").map(encodeURIComponent).join("/")}?${run}`);
  } catch (error) {
    if (!(error instanceof Exit)) throw error;
  }
  return Deno.exitCode;
}

/** The servers' folder is removed when the run of the tests ends. */
function exitIfAbandoned(): void {
  try {
    Deno.statSync(`${server}.errors`);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) exit();
    throw error;
  }
}

setInterval(exitIfAbandoned, 2000);
while (await readRequest(new Uint8Array(1))) {
  useVariables();
  const output = useStreams();
  const code = await runScript();
  const size = output.reduce((sum, bytes) => sum + bytes.length, 0);
  for (const bytes of [new TextEncoder().encode(`${code} ${size}\n`), ...output]) {
    for (let done = 0; done < bytes.length;) done += writeReply(bytes.subarray(done));
  }
}
