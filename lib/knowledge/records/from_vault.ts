import { relative } from "@std/path/posix/relative";

/** A path in the form that the vault keeps: from itself, and opening with `./` or `../`. */
export function fromVault(vault: string, path: string): string {
  const steps = relative(vault, path);
  return /^\.\.(\/|$)/.test(steps) ? steps.replace(/(?<=^|\/)\.\.$/, "../") : `./${steps}`;
}
