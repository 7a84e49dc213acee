// Signs a statement, and checks its signature, with `ssh-keygen`.
import { heldSigningKey } from "../../base/credentials.ts";
import { Failure, Refusal, warnOnFailure } from "../../base/errors.ts";
import { absolute } from "../../base/paths.ts";
import {
  inheritedVariables,
  lastWords,
  type ProgramResult,
  runAsPerson,
  runProgram,
} from "../../base/programs.ts";
import { oneLine, splitLines } from "../../base/text.ts";
import { remove, writeFile } from "../../base/write.ts";
import { type GitOptions, gitSetting } from "../../git/run.ts";
import type { Workspace } from "../../workspace/workspace.ts";

export const SIGNERS_FILE = ".github/vaultgate_signers";

/** A signature that a key made for another purpose, such as a commit, does not count. */
const NAMESPACE = "vaultgate";
const SECONDS = 60;

/** `key` is the path of a key, or its text. The private half of a public key is in the SSH agent. */
async function signWith(
  { state, env }: Workspace,
  key: string,
  text: string,
  program = "ssh-keygen",
): Promise<string> {
  const folder = Deno.makeTempDirSync({ dir: state, prefix: "signing-" });
  try {
    const isText = /^(key::|ssh-\S+ |-----BEGIN)/.test(key);
    const file = isText ? `${folder}/key` : absolute(env.cwd, key, env.home);
    if (isText) {
      writeFile(file, `${splitLines(key.replace("key::", "").trim()).join("\n")}\n`, 0o600);
    }
    writeFile(`${folder}/text`, text);
    const words = [program, "-Y", "sign", "-n", NAMESPACE, "-f", file, `${folder}/text`];
    const result = await runAsPerson(words, { seconds: SECONDS });
    if (result.code) throw new Failure(`Cannot sign the statement: ${oneLine(lastWords(result))}`);
    return Deno.readTextFileSync(`${folder}/text.sig`);
  } finally {
    remove(folder);
  }
}

/** Signs with the key that is set for that, or else tries git's own SSH key. */
export async function signStatement(
  workspace: Workspace,
  text: string,
  options: GitOptions,
): Promise<string | undefined> {
  const { root, config: { ship }, env } = workspace;
  const own = heldSigningKey() || (ship.signingKey && absolute(root!, ship.signingKey, env.home));
  if (own) return await signWith(workspace, own, text);
  const key = await gitSetting("gpg.format", options) === "ssh" &&
    await gitSetting("user.signingKey", options);
  if (!key) return;
  const program = await gitSetting("gpg.ssh.program", options);
  const inRepo = { ...workspace, env: { ...env, cwd: options.cwd } };
  const sign = (): Promise<string> => signWith(inRepo, key, text, program);
  return await warnOnFailure(env, "The statement is not signed.", sign);
}

/** The name that `signers`, in the format of `allowed_signers`, has for the key that signed the text. */
export async function findSigner(
  { state, env }: Workspace,
  text: string,
  signature: string,
  signers: string,
): Promise<string | undefined> {
  // Some versions of `ssh-keygen` call a blank line invalid, and none minds a comment.
  writeFile(
    `${state}/signers`,
    splitLines(signers).map((line) => `${line.trim() || "#"}\n`).join(""),
  );
  writeFile(`${state}/signature`, signature);
  const run = (action: string, ...flags: string[]): Promise<ProgramResult> =>
    runProgram("ssh-keygen", ["-Y", action, "-f", "signers", "-s", "signature", ...flags], {
      cwd: state,
      input: text,
      variables: inheritedVariables(env),
      seconds: SECONDS,
    });
  const { stdout, stderr } = await run("find-principals");
  for (const name of splitLines(stdout).filter(Boolean)) {
    if (!(await run("verify", "-n", NAMESPACE, "-I", name)).code) return name;
  }
  const [, line] = /^signers:(\d+): /m.exec(stderr) ?? [];
  if (!line) return;
  throw new Refusal(
    `line ${line} of ${SIGNERS_FILE} is not a name with no space in it, followed by a public key.`,
  );
}
