// Whether a file may be ingested, and its text if so.
import { basename } from "@std/path/posix/basename";
import { MIB, readStart, statOf } from "../../base/read.ts";
import { findSecrets } from "../../base/secrets.ts";

const SNIFF = 8000;
const DATA = "\\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties)";
const BACKUP = /(\.(bak|backup|old|orig|save)|~)$/i;
/** In a `secrets` folder, data files and files with no extension count as secret. */
const IN_SECRETS = new RegExp(`/\\.?secrets/([^/.]+|[^/]*${DATA})$`, "i");
const IN_KEY_FOLDER = /\/\.(ssh|aws|gnupg|kube|docker)\/[^/]+$/;
const SECRET_NAME = new RegExp(
  [
    "^\\.env(rc|[._-].*)?$",
    "\\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfstate)$",
    "^id_(rsa|dsa|ecdsa|ed25519)",
    "^[._](netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|dockercfg|dev\\.vars|vault-token)$",
    "^kubeconfig$",
    `(^|[._-])(secrets?|credentials?|passwords?)((\\.\\w+)?${DATA})?$`,
    `^(secrets|credentials)[._-].*${DATA}$`,
    "^(service[_-]?account|client_secret).*\\.json$",
  ].join("|"),
  "i",
);

/** Text has no NUL and few control characters. A PDF can pass for it, and is not readable as it. */
function isBinary(text: string): boolean {
  const start = text.slice(0, SNIFF);
  // A terminal's log is text, however many colour codes it has.
  const odd = start.replaceAll("\x1b[", "").match(/[^\P{Cc}\s]|\uFFFD/gu)?.length ?? 0;
  return text.includes("\0") || start.startsWith("%PDF-") || odd > 1 + start.length / 20;
}

/** The file's text, or the reason that it is left out. */
export function sourceFile(path: string, limit: number): { text: string } | { reason: string } {
  const secret = { reason: "secret-looking" };
  const name = basename(path).replace(BACKUP, "");
  if (SECRET_NAME.test(name) || IN_SECRETS.test(path) || IN_KEY_FOLDER.test(path)) return secret;
  const info = statOf(path);
  if (!info?.isFile) return { reason: "not a regular file" };
  if (isBinary(readStart(path, SNIFF) ?? "")) return { reason: "binary" };
  if (info.size > limit) return { reason: `over ${limit / MIB} MiB` };
  const text = readStart(path, limit) ?? "";
  if (isBinary(text)) return { reason: "binary" };
  // A document that quotes a key is worth keeping, masked. A file that is one is not.
  const isKey = /^\s*-----BEGIN /.test(text) && findSecrets(text).kinds.includes("private key");
  return isKey ? secret : { text };
}
