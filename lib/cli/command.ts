import { type Environment, processEnvironment } from "../base/environment.ts";
import { explain, isExpected, Refusal } from "../base/errors.ts";
import { writeAll } from "../base/write.ts";
import { type FlagKinds, type Flags, parseArguments } from "./arguments.ts";

interface Definition<K extends FlagKinds> {
  /** The usage line, a blank line, and what the command does. */
  help: string;
  /** The least and the most arguments. */
  args: [number, number];
  flags: K;
  /** Whether to refuse when Claude Code runs the command. */
  personOnly?: boolean;
}

export interface Result {
  text: string;
  json: unknown;
  code?: 0 | 1 | 2;
}

export interface Call<K extends FlagKinds> {
  args: string[];
  flags: Flags<K>;
  env: Environment;
}

function print(text: string): void {
  try {
    if (text) writeAll(Deno.stdout, new TextEncoder().encode(`${text}\n`));
  } catch (error) {
    // The reader has what it wanted, as with `| head`.
    if (!(error instanceof Deno.errors.BrokenPipe)) throw error;
  }
}

async function run<K extends FlagKinds>(
  { help, args: [least, most], flags: kinds, personOnly }: Definition<K>,
  action: (call: Call<K>) => Result | Promise<Result>,
): Promise<number> {
  const { args, flags } = parseArguments(Deno.args, { ...kinds, help: "switch", json: "switch" });
  if (flags.help) {
    print(`Usage: vaultgate ${help}\n\nEvery command takes --help and --json.`);
    return 0;
  }
  if (args.length < least || args.length > most) {
    const problem = args.length < least ? "An argument is missing" : `Unexpected "${args[most]}"`;
    throw new Refusal(`${problem}. Usage: vaultgate ${help.split("\n\n")[0]}`);
  }
  const env = processEnvironment((warning) => console.error(`Warning: ${warning}`));
  if (personOnly && env.inClient) {
    throw new Refusal(
      `Cannot run ${help.split(" ")[0]} from Claude Code: it is for the person alone. ` +
        "Ask the user to run it in their own terminal.",
    );
  }
  const result = await action({ args, flags: flags as Flags<K>, env });
  print(flags.json ? JSON.stringify(result.json) : result.text);
  return result.code ?? 0;
}

/** Runs a script as a command: flags, help, output, errors and the exit code. */
export async function command<const K extends FlagKinds>(
  definition: Definition<K>,
  action: (call: Call<K>) => Result | Promise<Result>,
): Promise<void> {
  try {
    // `Deno.exit` would stop Deno from saving the compiled code for the next run.
    Deno.exitCode = await run(definition, action);
  } catch (error) {
    console.error(isExpected(error) ? explain(error) : error);
    Deno.exit(error instanceof Refusal ? 2 : 1);
  }
}
