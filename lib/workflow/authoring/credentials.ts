// Keeps credentials out of a plan. A plan is full of commands, so it masks more than other notes
// do: also a variable that is named like a password, or set to a generated value.
import type { Warner } from "../../base/errors.ts";
import { isPlaceholder, maskSecrets } from "../../base/secrets.ts";

/** A flag, a number or a value that only names another variable gives nothing away. */
const NAMED_LIKE_A_PASSWORD =
  /(\b\w{0,40}(?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)=)(?!"?\$|["']?(?:[<…]|\.\.\.|\[masked |(?:true|false|\d{0,3})["']?(?:[\s`]|$)))("[^"\n]{1,300}"|'[^'\n]{1,300}'|[^\s`;&|()]+)/g;
/** In a generated value, letters follow digits more than once. */
const GENERATED =
  /(\b[A-Z][A-Z\d_]{0,40}=["']?)(?=(?:[A-Za-z]{0,40}\d{1,40}[A-Za-z]){2})([A-Za-z\d]{8,}(?![\w./-]))/g;

export function maskCredentials(env: Warner, text: string): string {
  const mask = (whole: string, name: string, value: string): string =>
    isPlaceholder(value) ? whole : `${name}[masked password]`;
  const usual = maskSecrets(env, text);
  const masked = usual.replace(NAMED_LIKE_A_PASSWORD, mask).replace(GENERATED, mask);
  if (masked !== usual) env.warn("Masked a password before writing to the vault.");
  return masked;
}
