// Hides the values that a shell command gives to variables, since any of them may be a password.

/** A name, and a value that is quoted or bare. A flag such as `--mode=fast` sets no variable. */
const ASSIGNMENT =
  /(?<=^|[\s;&|('"]|\s-e|--env=)([A-Za-z_]\w*=)((?:"[^"]*"|'[^']*'|\\.|[^\s"'\\;&|()])+)/g;
/** A value that only names another variable gives nothing away. */
const REFERENCE = /^"?\$\{?\w*\}?"?$/;

export function hideValues(command: string): string {
  return command.replace(
    ASSIGNMENT,
    (whole, name, value) => REFERENCE.test(value) ? whole : `${name}…`,
  );
}

/** Hides those commands' values in a text that may repeat them. */
export function hideValuesOf(commands: string[], text: string): string {
  for (const [whole, , value] of commands.flatMap((command) => [...command.matchAll(ASSIGNMENT)])) {
    if (REFERENCE.test(value)) continue;
    text = text.split(whole).join(hideValues(whole));
    // Without its name, only a value that is no common word or number can be told.
    const bare = value.replace(/["']/g, "");
    if (bare.length >= 8 && /\d/.test(bare)) text = text.replaceAll(bare, "…");
  }
  return text;
}
