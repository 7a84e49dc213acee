// Masks credentials in text on its way to the vault, which is often synced and shared.
import type { Warner } from "./errors.ts";

const joined = (flags: string, ...parts: RegExp[]): RegExp =>
  new RegExp(parts.map(({ source }) => source).join(""), flags);

/** A key may be quoted, escaped or cut short. Its headers come only before its first line. */
const PRIVATE_KEY = joined(
  "g",
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----/,
  /(?:(?:[\s>"',]|\\[nr])*(?:Proc-Type|DEK-Info|Version|Comment|Hash|Charset): [^\n\\]{1,80}){0,6}/,
  /(?:(?:[\s>"',]|\\[nr])*(?![A-Z]?[a-z]{15,30}\b)[A-Za-z0-9+/=]{16,})+/,
  /(?:[\s>"',\\\w+/=]{0,60}-----END [A-Z ]{0,40}-----)?/,
);

const URL_PASSWORD = joined(
  "g",
  /(\b[A-Za-z][\w+.-]{0,20}:\/\/[^\s:/@?#["`]{0,200}:)/,
  // Not a port,
  /(?!(?:\d{1,5}|\$?(?:port|PORT))[/?#,;)'\]>|])/,
  // and not a placeholder.
  /(?!\$[{(]|\$[A-Z_][A-Z\d_]*[@/]|\$[a-z_]{0,20}(?:pass|pwd|token)[a-z_]*@|<[^\s@]{0,80}>|\{[^\s@]{0,80}\}|\*+@|\[masked)/,
  // It ends before the host, which is sought past a slash only when none is plain before it.
  /(?:[^\s/?#"`]{1,300}(?!@[\w-]{1,60}\/[\w+/-]{0,100}\w@\w)|[^\s"`]{1,300})(?=@(?!sha256:)[\w[])/,
);

const ASSIGNED = joined(
  "gi",
  /((?:secret|passw(?:or)?d|token|(?:api|access|secret|private|signing|encryption|master|auth|app|account)[_-]?key(?:_base)?)["']?[ \t]{0,20}(?:=>|:=|[:=])[ \t]{0,20}["']?)/,
  // The name of a constant or a variable is no secret.
  /(?!(?-i:[A-Z]+\d{0,3}(?:_(?:[A-Z]+\d{0,3}|\d{1,4})){1,12})(?![\w/+=-]))/,
  /(?=[A-Za-z/+_-]{0,200}\d)[\w/+=-]{20,}(?![\w(]|\.\w)/,
);

/** The tokens that a provider's prefix gives away. */
const PREFIXED = [
  "(?:AKIA|ASIA)[A-Z0-9]{16}\\b",
  "gh[pousr]_[A-Za-z0-9]{20,}",
  "github_pat_\\w{22,}",
  "glpat-[\\w-]{20,}",
  "sk-(?:ant|proj)-[\\w-]{16,}",
  "sk-[A-Za-z0-9]{20,}",
  "[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
  "xox[abeprs]-[\\w-]{10,}",
  "AIza[\\w-]{35}",
  "(?:npm|hf)_[A-Za-z0-9]{30,}",
  "pypi-AgE[\\w-]{30,}",
  "SG\\.[\\w-]{16,}\\.[\\w-]{16,}",
  "eyJ[\\w-]{8,}\\.eyJ[\\w-]{8,}\\.[\\w-]{8,}",
];

/** A first group, where there is one, is the text before the secret, and stays. */
const SHAPES: [string, RegExp][] = [
  ["private key", PRIVATE_KEY],
  ["password", URL_PASSWORD],
  ["token", new RegExp(`(?<![\\w-])(?:${PREFIXED.join("|")})`, "g")],
  ["token", /(hooks\.slack\.com\/services\/)[\w/]{20,}/g],
  ["token", /(\bBearer |\bAuthorization: ?Basic )(?=[^\s\d]{0,200}\d)[\w.~+/=-]{20,}/gi],
  ["token", ASSIGNED],
];

/** The text with each credential replaced by a label, and the kinds that were found. */
export function findSecrets(text: string): { text: string; kinds: string[] } {
  const kinds = new Set<string>();
  for (const [kind, shape] of SHAPES) {
    text = text.replace(shape, (_, before: unknown) => {
      kinds.add(kind);
      return `${typeof before === "string" ? before : ""}[masked ${kind}]`;
    });
  }
  return { text, kinds: [...kinds] };
}

/** The text with its credentials masked. It warns if there were any. */
export function masked(env: Warner, text: string): string {
  const found = findSecrets(text);
  for (const kind of found.kinds) env.warn(`Masked a ${kind} before writing to the vault.`);
  return found.text;
}
