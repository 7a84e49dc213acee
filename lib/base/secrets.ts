// Masks credentials in text on its way to the vault, which is often synced and shared.
import type { Warner } from "./errors.ts";

const joinPatterns = (flags: string, ...parts: RegExp[]): RegExp =>
  new RegExp(parts.map(({ source }) => source).join(""), flags);

/** A key may be quoted, escaped or cut short. Its headers come only before its first line. */
const PRIVATE_KEY = joinPatterns(
  "g",
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----/,
  /(?:(?:[\s>"',]|\\[nr])*(?:Proc-Type|DEK-Info|Version|Comment|Hash|Charset): [^\n\\]{1,80}){0,6}/,
  /(?:(?:[\s>"',]|\\[nr])*(?![A-Z]?[a-z]{15,30}\b)[A-Za-z0-9+/=]{16,})+/,
  /(?:[\s>"',\\\w+/=]{0,60}-----END [A-Z ]{0,40}-----)?/,
);

const URL_PASSWORD = joinPatterns(
  "g",
  /(\b[A-Za-z][\w+.-]{0,20}:\/\/[^\s:/@?#["`]{0,200}:)/,
  // Not a port,
  /(?!(?:\d{1,5}|\$?(?:port|PORT))[/?#,;)'\]>|])/,
  // and not a placeholder.
  /(?!\$[{(]|\$[A-Z_][A-Z\d_]*[@/]|\$[a-z_]{0,20}(?:pass|pwd|token)[a-z_]*@|<[^\s@]{0,80}>|\{[^\s@]{0,80}\}|\*+@|\[masked)/,
  /(?!\[[A-Za-z_-]{1,40}\]@|(?i:(?:your|my|db)?[_-]?(?:db[_-])?password|x{3,40})@)/,
  // It ends before the host, which is sought past a slash only when none is plain before it.
  /(?:[^\s/?#"`]{1,300}(?!@[\w-]{1,60}\/[\w+/-]{0,100}\w@\w)|[^\s"`]{1,300})(?=@(?!sha256:)[\w[])/,
);

const LABEL = String
  .raw`(?:secret|passw(?:or)?d|token|credentials?|(?:api|access|secret|private|signing|encryption|master|auth|app|account|service|role|admin|license|client)[ _\\-]{0,2}key(?:_base)?|(?-i:_KEY)(?<!(?:public|publishable|cache|primary|idempotency)_key))`;

/** What may separate a label from its value: a qualifier, emphasis, quotes or a code fence. */
const SEPARATOR = joinPatterns(
  "",
  /(?:[*_`]{0,3} \([\w -]{1,24}\)| for [\w-]{1,24}|_(?:prod|live|test|dev|staging)[a-z]{0,8})?/,
  /["'*_`]{0,4}(?:[ \t]{0,60}(?:=>|:=|[:=：]|\|(?!\|))| (?:is|[—–-]) |[*`] )[*_`]{0,3}[ \t]{0,20}/,
  /(?:\s{1,12}(?:```\w{0,8}\s{1,12}|[-*] )?)?["'*`]{0,4}/,
);
const VALUE = /[\w/+=-]{20,}(?![\w(/+=-]|\.\w)/;
/** A label and its value, as code, a config file or Markdown has them. */
const ASSIGNED = new RegExp(`(${LABEL}${SEPARATOR.source})${VALUE.source}`, "gi");
/** A short password is recognized only when it is in backticks. */
const QUOTED_PASSWORD =
  /(passw(?:or)?d[*_]{0,2} {0,40}[:|][*_]{0,2} {1,8}`)(?=[^\s`\d]{0,40}\d)[^\s`<{[]{8,64}(?=`)/gi;
/** A short password is also recognized as the value of a shell's variable, if it has letters and digits. */
const SHELL_PASSWORD =
  /(\b[A-Z\d_]{0,40}(?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|TOKEN)=["']?)(?=[^\s\d]{0,60}\d)(?=\d{0,60}[A-Za-z])[\w!#%*+/=@^~-]{8,64}(?=["'`]?(?:\s|$))/g;
const BEARER = /(\bBearer |\bAuthorization: ?Basic )(?=[^\s\d]{0,200}\d)[\w.~+/=-]{20,}/gi;
const PLACEHOLDER =
  /(?<![a-z])(?:your|here|example|placeholder|change|changeme|replace|random|dummy)(?![a-z])/i;

/** Tokens that are recognized by their provider's prefix. */
const PREFIXED = [
  "(?:AKIA|ASIA)[A-Z0-9]{16}\\b",
  "gh[pousr]_[A-Za-z0-9]{20,}",
  "github_pat_\\w{22,}",
  "glpat-[\\w-]{20,}",
  "sk-(?:ant|proj|svcacct|admin|or-v\\d)-[\\w-]{16,}",
  "sk-[A-Za-z0-9]{20,}",
  "[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
  "xox[abeprs]-[\\w-]{10,}",
  "(?:sb_secret|sbp|whsec|gsk|shp(?:at|ss)|dop_v1|lin_api|ntn|sntry[su])_[\\w+/=-]{24,}",
  "(?:GOCSPX|xapp-\\d)-[\\w-]{20,}",
  "(?:bot)?\\d{8,10}:AA[\\w-]{30,}",
  "AIza[\\w-]{35}",
  "(?:npm|hf)_[A-Za-z0-9]{30,}",
  "pypi-AgE[\\w-]{30,}",
  "SG\\.[\\w-]{16,}\\.[\\w-]{16,}",
  "eyJ[\\w-]{8,}\\.eyJ[\\w-]{8,}\\.[\\w-]{8,}",
];

/** Whether a value is made of words, as a name or a placeholder is, and was not drawn at random. */
function isWords(value: string): boolean {
  const pieces = value.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g) ?? [];
  const letters = pieces.filter((piece) => /\D/.test(piece));
  // Between dashes, a word may be an abbreviation.
  const odd = /[A-Za-z0-9]{16}/.test(value) ? /[^aeiouy]{5}|^(?!v$)[^aeiouy]+$/i : /[^aeiouy]{6}/i;
  // Digits among letters, short pieces and runs of consonants all suggest a random value.
  return (value.match(/\d[A-Za-z]/g) ?? []).length < 2 && !/\d{9}|[a-z\d]{18}/.test(value) &&
    letters.join("").length >= letters.length * 3.4 &&
    !letters.some((word) => word.length > 15 || odd.test(word));
}

export function isPlaceholder(value: string): boolean {
  return /(?:^|[_-])x{8}[x_-]*$/i.test(value.slice(-200)) ||
    (PLACEHOLDER.test(value) && !/[A-Za-z0-9]{16}/.test(value));
}

/** Words are a secret only where a password or a variable of the environment is set to them. */
function isKey(value: string, label = ""): boolean {
  if (isPlaceholder(value)) return false;
  if (!/\d/.test(value)) {
    return (value.match(/[a-z][A-Z]/g) ?? []).length * 7 > value.length && !isWords(value);
  }
  const isConstant = /^[A-Z]+\d{0,3}(?:_(?:[A-Z]+\d{0,3}|\d{1,4})){1,12}$/.test(value);
  return !isConstant && (!isWords(value) || /^(?:(?i:passw)|[A-Z_]+=)/.test(label));
}

/** A kind of secret, its pattern, and a further test. A first capture group is context, and no secret. */
type Shape = [string, RegExp, ((value: string, label: string) => boolean)?];

/** The shapes that only a credential has. */
const CERTAIN: Shape[] = [
  ["private key", PRIVATE_KEY],
  [
    "token",
    new RegExp(`(?<![A-Za-z0-9-]|\\w_)(?:${PREFIXED.join("|")})`, "g"),
    (value) => !isPlaceholder(value),
  ],
  ["token", /(hooks\.slack\.com\/services\/)[\w/]{20,}/g],
];

const SHAPES: Shape[] = [
  CERTAIN[0],
  ["password", URL_PASSWORD],
  ...CERTAIN.slice(1),
  ["token", BEARER, (value) => !isPlaceholder(value)],
  ["token", ASSIGNED, isKey],
  ["password", SHELL_PASSWORD, (value) => !isPlaceholder(value)],
  [
    "password",
    QUOTED_PASSWORD,
    (value) => !isPlaceholder(value) && !/^\$[A-Z_]|\w[.(]\w*[()]|\.env/.test(value),
  ],
];

/** Masks the keys in each table column whose header is a label, such as `API key`. */
function maskColumns(text: string, mask: () => string): string {
  if (!/\| ?:?-/.test(text)) return text;
  const header = new RegExp(`(?:${LABEL}|^\\W*key)s?\\W*$`, "i");
  const cell = new RegExp(`^([ *\`]{0,8})(${VALUE.source})`);
  let columns: boolean[] = [];
  return text.split("\n").map((line, at, lines) => {
    const cells = line.split("|");
    if (cells.length < 2) columns = [];
    else if (/^[\s>|:-]*$/.test(line)) {
      columns = (lines[at - 1] ?? "").split("|").map((name) => header.test(name.trim().slice(-40)));
    }
    return cells.map((each, column) =>
      columns[column]
        ? each.replace(cell, (whole, before, value) => isKey(value) ? before + mask() : whole)
        : each
    ).join("|");
  }).join("\n");
}

/** The text with each credential replaced by a label, and the kinds that were found. */
export function findSecrets(text: string): { text: string; kinds: string[] } {
  const kinds = new Set<string>();
  const mask = (kind = "token"): string => {
    kinds.add(kind);
    return `[masked ${kind}]`;
  };
  for (const [kind, shape, isSecret] of SHAPES) {
    text = text.replace(shape, (whole, group: unknown) => {
      const before = typeof group === "string" ? group : "";
      return isSecret?.(whole.slice(before.length), before) === false ? whole : before + mask(kind);
    });
  }
  return { text: maskColumns(text, mask), kinds: [...kinds] };
}

/** Whether a value is long, and mixes letters and digits as only a generated one does. */
function isRandom(value: string): boolean {
  return value.length >= 16 && (value.match(/\d[A-Za-z]/g) ?? []).length > 1 &&
    !isPlaceholder(value);
}

/** The shapes in which only the place says that a random value is a credential. */
const LABELLED: Shape[] = [
  ["token", ASSIGNED, isRandom],
  ["token", BEARER, isRandom],
  ["password", URL_PASSWORD, isRandom],
  ["password", SHELL_PASSWORD, isRandom],
];

/**
 * The credentials that are sure enough to stop a push, with their places in the text. With
 * `labelled`, a random value under a name such as `API_KEY`, or as an address's password, counts too.
 */
export function locateKeys(
  text: string,
  { labelled }: { labelled: boolean },
): { kind: string; value: string; index: number }[] {
  const shapes = labelled ? [...CERTAIN, ...LABELLED] : CERTAIN;
  return shapes.flatMap(([kind, shape, isSecret]) =>
    [...text.matchAll(shape)].flatMap(({ 0: whole, 1: label = "", index }) => {
      const value = whole.slice(label.length);
      // Providers' docs use keys that end in EXAMPLE, or in a run of one letter.
      const isSample = /EXAMPLE(KEY)?$|(\w)\2{15}$/.test(value.slice(-20));
      if (isSample || isSecret?.(value, label) === false) return [];
      return { kind, value, index: index + label.length };
    })
  );
}

/** The text with its credentials masked. It warns if there were any. */
export function maskSecrets(env: Warner, text: string): string {
  const found = findSecrets(text);
  for (const kind of found.kinds) env.warn(`Masked a ${kind} before writing to the vault.`);
  return found.text;
}

const NAMED_LIKE_A_PASSWORD =
  /(\b\w{0,40}(?:PASSWORD|PASSWD|_PASS|_PWD|SECRET|TOKEN|(?:API|ACCESS|SECRET|PRIVATE)_?KEY)=)("[^"\n]{1,300}"|'[^'\n]{1,300}'|[^\s`;&|)]{0,300}[^\s`;&|),.])/g;
/** In a generated value, letters follow digits more than once. The id of a commit is not one. */
const GENERATED =
  /(\b[A-Z][A-Z\d_]{0,40}=["']?)(?![a-f\d]{8,12}\b|[a-f\d]{40}\b)(?=(?:[A-Za-z]{0,40}\d{1,40}[A-Za-z]){2})([A-Za-z\d]{8,}(?![\w./-]))/g;
/** A reference to a value gives nothing away, and neither does a setting or a stand-in. */
const HARMLESS =
  /^["']?(?:[$<…{]|\[masked|process\.env|os\.environ|[\w.]+\(|(?:\d{0,5}|true|false|yes|no|none|null|(?:test|fake)(?:[-_][a-z]+)*)["']?$)/i;

/**
 * Masks the text of a plan. A plan is full of commands, so this also takes a variable that is named
 * like a password, or set to a generated value.
 */
export function maskCredentials(env: Warner, text: string): string {
  const mask = (whole: string, name: string, value: string): string =>
    isPlaceholder(value) || HARMLESS.test(value) ? whole : `${name}[masked password]`;
  const usual = maskSecrets(env, text);
  const masked = usual.replace(NAMED_LIKE_A_PASSWORD, mask).replace(GENERATED, mask);
  if (masked !== usual) env.warn("Masked a password before writing to the vault.");
  return masked;
}

export function hasCredentials(text: string): boolean {
  return maskCredentials({ warn(): void {} }, text) !== text;
}
