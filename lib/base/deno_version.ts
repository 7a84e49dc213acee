// An older Deno must be able to run this file, so it imports nothing.

/** The Deno that vaultgate is tested on, and the oldest that it accepts. */
export const TESTED_DENO = "2.9.6";

/** Compares two version numbers, for sorting from the oldest. */
export function compareVersions(a: string, b: string): number {
  return a.localeCompare(b, "en", { numeric: true });
}

/** What to tell the user of a Deno that is too old. */
export function denoProblem(version: string): string | undefined {
  if (compareVersions(version, TESTED_DENO) >= 0) return;
  return `vaultgate needs Deno ${TESTED_DENO} or later, and this is ${version}. Run the task with "npx -y deno@${TESTED_DENO} task".`;
}
