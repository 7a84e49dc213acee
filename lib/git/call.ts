// Reads the words of a git command.
import { absolute } from "../base/paths.ts";

/** Git's options that take the next word as their value. */
const VALUED = /^(?:-[Cc]|--git-dir|--work-tree|--namespace)$/;

/** The subcommand and its arguments, and the folder that git runs it in. */
export function gitCall(
  args: string[],
  cwd: string,
  home?: string,
): { folder: string; args: string[] } {
  let folder = cwd;
  let at = 0;
  for (; args[at]?.startsWith("-"); at++) {
    if (args[at] === "-C") folder = absolute(folder, args[at + 1] ?? ".", home);
    if (VALUED.test(args[at])) at++;
  }
  return { folder, args: args.slice(at) };
}
