// Finds the secrets in files and commit messages. An approval and a push both ask here.
import { digest } from "../../base/digest.ts";
import { isPlaceholder, locateKeys } from "../../base/secrets.ts";
import { oneLine, splitLines } from "../../base/text.ts";
import { type GitObject, readObjects } from "../../git/objects.ts";
import { type GitOptions, tryGit } from "../../git/run.ts";

export interface Secret {
  /** The file or the commit that holds it. */
  object: GitObject;
  /** Says where it is and of what kind, without its value. */
  name: string;
  kind: string;
  /** Never shown or stored. */
  value: string;
  /** The hash of the value, by which the person accepts it. */
  id: string;
}

const ALLOW = "gitleaks:allow";
const ENV_KIND = "value of a new .env file";
const ENV_FILE = /(^|\/)(\.env(\.[\w.-]+)?|[\w.-]+\.env)$/;
const ENV_SAMPLE =
  /(example|sample|template|tmpl|dist|defaults?|schema)\b[^/]*$|(fixtures?|testdata)_*\//i;
const ENV_VALUE = /^\s*(?:export\s+)?[A-Za-z_][\w.]*\s*=\s*["']?([^\s"'#$<].*)/;
/** Tests and docs are full of made-up values, so only a provider's own shape counts there. */
const MADE_UP =
  /(^|[/_.-])(tests?|specs?|testdata|fixtures?|mocks?|examples?|samples?|docs?|snap)([/_.-]|$)|\w(Tests?|Spec)\.\w+$|\.(mdx?|rst)$/;

type Match = Pick<Secret, "kind" | "value"> & { line: number };

function findEnvValues(lines: string[]): Match[] {
  return lines.flatMap((text, at) => {
    const value = ENV_VALUE.exec(text)?.[1];
    if (!value || text.includes(ALLOW)) return [];
    const isSample = /^[\w -]+["']?$/.test(value) && isPlaceholder(value);
    return isSample ? [] : { line: at + 1, kind: ENV_KIND, value: text.trim() };
  });
}

/** The secrets in a file's text, whether or not the file is new. */
export function matchSecrets(path: string, text: string): Match[] {
  const keys = locateKeys(text, { labelled: !MADE_UP.test(path) });
  const isEnv = ENV_FILE.test(path) && !ENV_SAMPLE.test(path);
  if (!keys.length && !isEnv) return [];
  const lines = text.split("\n");
  let first = 0;
  let lineEnd = lines[0].length;
  const matches = keys.sort((a, b) => a.index - b.index).flatMap(({ kind, value, index }) => {
    while (index > lineEnd) lineEnd += lines[++first].length + 1;
    const own = lines.slice(first, first + value.split("\n").length);
    return own.some((line) => line.includes(ALLOW)) ? [] : { line: first + 1, kind, value };
  });
  return isEnv ? [...matches, ...findEnvValues(lines)] : matches;
}

export async function scanObjects(
  repo: string,
  objects: GitObject[],
  options: GitOptions,
): Promise<Secret[]> {
  const byId = Map.groupBy(objects, ({ id }) => id);
  const secrets: Secret[] = [];
  for await (const [id, text] of readObjects([...byId.keys()], options)) {
    for (const object of byId.get(id)!) {
      for (const { line, kind, value } of matchSecrets(object.path, text)) {
        const place = object.path
          ? `${repo}:${oneLine(object.path)}:${line}`
          : `the message of ${id.slice(0, 10)} in ${repo}`;
        secrets.push({
          object,
          name: `${place} (a ${kind})`,
          kind,
          value,
          id: await digest(value),
        });
      }
    }
  }
  return secrets;
}

function linesOf({ value }: Secret): string[] {
  return splitLines(value).map((line) => line.trim()).filter(Boolean);
}

/** Leaves out what the commit or tree `base` already holds in any file, and the values of its `.env` files. */
export async function withoutKnown(
  secrets: Secret[],
  base: string,
  options: GitOptions,
): Promise<Secret[]> {
  if (!secrets.length) return [];
  // The values go to git on stdin, where no other process can see them.
  const input = `${[...new Set(secrets.flatMap(linesOf))].join("\n")}\n`;
  const flags = ["-ahoF", "--no-color", "--no-line-number", "--no-column", "-f", "-"];
  const { stdout } = await tryGit(["grep", ...flags, base, "--"], { ...options, input });
  const known = new Set(splitLines(stdout));
  const oldFiles = new Set<string>();
  const envValues = secrets.filter(({ kind }) => kind === ENV_KIND);
  for (const path of new Set(envValues.map(({ object }) => object.path))) {
    if (!(await tryGit(["cat-file", "-e", `${base}:${path}`], options)).code) oldFiles.add(path);
  }
  return secrets.filter((secret) =>
    !linesOf(secret).every((line) => known.has(line)) &&
    !(secret.kind === ENV_KIND && oldFiles.has(secret.object.path))
  );
}
