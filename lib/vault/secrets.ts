// Masks credentials in text on its way to the vault, which is often synced and shared.
import type { Environment } from "./environment.ts";

/** A first group, where there is one, is the text before the secret, and stays. */
const SHAPES: [string, RegExp][] = [
  [
    "private key",
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?:[\s>"',]|\\n)*(?:[\w-]{1,20}: [^\n\\]{1,80}|[A-Za-z0-9+/=]{16,}))+(?:[\s>"',\\\w+/=]{0,60}-----END [A-Z ]{0,40}-----)?/g,
  ],
  [
    "password",
    /(\b[a-z][a-z0-9+.-]{0,20}:\/\/[^\s:/@]{0,200}:)(?![$<{*[])[^\s/]{1,300}(?=@[\w[])/gi,
  ],
  [
    "token",
    new RegExp(
      `(?<![\\w-])(?:${
        [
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
        ].join("|")
      })`,
      "g",
    ),
  ],
  ["token", /(hooks\.slack\.com\/services\/)[\w/]{20,}/g],
  ["token", /(\bBearer |\bAuthorization: ?Basic )(?=[^\s\d]{0,200}\d)[\w.~+/=-]{20,}/gi],
  [
    "token",
    /((?:secret|password|passwd|token|api[_-]?key|access[_-]key)["']? ?[:=] ?["']?)(?=[A-Za-z/+_-]{0,200}\d)[\w/+=-]{20,}(?![\w(.])/gi,
  ],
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
export function masked(env: Pick<Environment, "warn">, text: string): string {
  const found = findSecrets(text);
  for (const kind of found.kinds) env.warn(`Masked a ${kind} before writing to the vault.`);
  return found.text;
}
