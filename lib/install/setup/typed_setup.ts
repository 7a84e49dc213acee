// `/vaultgate:setup`. UserPromptExpansion fires only for a command that the person typed.
import type { Environment } from "../../base/environment.ts";
import { explain, Refusal } from "../../base/errors.ts";
import { realTarget } from "../../base/paths.ts";
import { parsePayload } from "../../claude/payload.ts";
import type { Reply } from "../../claude/reply.ts";
import { parseShell } from "../../claude/shell.ts";
import { parseArguments } from "../../cli/arguments.ts";
import { init } from "./init.ts";
import { describeInstall, INIT_FLAGS, initOptions } from "./init_dialog.ts";
import { nearestInstall } from "./locate.ts";

/** Splits at spaces and honours quotes. Nothing is expanded, so what a shell would expand is refused. */
function typedWords(typed: string): string[] {
  const [{ words }, ...more] = parseShell(`init ${typed}`);
  if (!more.length && !words.some((word) => word.includes("$"))) return words.slice(1);
  throw new Refusal(
    `No shell reads "${typed}". Write each path out, in quotes if need be; "~" works.`,
  );
}

async function setUp(input: string, inherited: Environment): Promise<string> {
  const payload = parsePayload("UserPromptExpansion", input);
  if (payload.command !== "vaultgate:setup" || payload.agent) {
    throw new Refusal("Only the person can run this, by typing /vaultgate:setup.");
  }
  // Hooks load from the folder where the client started, wherever its shell has gone since.
  const env = { ...inherited, cwd: realTarget(inherited.get("CLAUDE_PROJECT_DIR") ?? payload.cwd) };
  const words = typedWords(payload.args);
  const parsed = parseArguments(words, INIT_FLAGS);
  const options = initOptions(words, parsed, () => nearestInstall(env) ?? env.cwd);
  return describeInstall(await init(options, env), options, env, "session");
}

export async function typedSetup(input: string, env: Environment): Promise<Reply> {
  try {
    const report = await setUp(input, env);
    return { notice: report, context: `The result of /vaultgate:setup:\n${report}` };
  } catch (error) {
    return { refuse: `vaultgate was not set up. ${explain(error)}` };
  }
}
