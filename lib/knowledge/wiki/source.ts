// A file, a folder or piped text, ready to be ingested.
import { basename } from "@std/path/posix/basename";
import { Failure, Refusal } from "../../base/errors.ts";
import { absolute, below, isWithin, realTarget } from "../../base/paths.ts";
import { statOf } from "../../base/read.ts";
import { maskSecrets } from "../../base/secrets.ts";
import { fieldText } from "../../markdown/frontmatter.ts";
import { parseNote, titleOf } from "../../markdown/sections.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { cleanLine } from "../records/clean.ts";
import { fromVault } from "../records/from_vault.ts";
import { sourceFile } from "./source_file.ts";
import { folderText, type LeftOut, SOURCE_LIMIT } from "./source_folder.ts";

/** A title is near the top, and a source can be very long. */
const TITLE_WITHIN = 8000;

export interface Source {
  /** Masked. */
  text: string;
  /** From its frontmatter or first heading, else its file name or URL. */
  title?: string;
  /** Its URL, or its path from the vault or from `~`. */
  origin?: string;
  /** For a folder, how many files the text holds. */
  files?: number;
  leftOut: LeftOut[];
}

function statedTitle(text: string): string | undefined {
  const note = parseNote(text.slice(0, TITLE_WITHIN));
  return fieldText(note, "title") || titleOf(note) || undefined;
}

/** A path as another clone of the vault is most likely to find it. */
function pathAsOrigin({ root, vault, env }: Workspace, path: string): string {
  const isBeside = [vault, ...root && isWithin(root, vault) ? [root] : []]
    .some((folder) => isWithin(folder, path));
  const inHome = !isBeside && env.home && below(realTarget(env.home), path);
  return inHome ? `~/${inHome}` : fromVault(vault, path);
}

/** The file or folder that an origin names, unless it is a URL. */
export function originPath({ vault, env }: Workspace, origin = ""): string | undefined {
  if (/^(~|\.\.?)?\//.test(origin)) {
    return absolute(vault, origin, env.home && realTarget(env.home));
  }
}

export function isSameOrigin(workspace: Workspace, a = "", b = ""): boolean {
  return (originPath(workspace, a) ?? a) === (originPath(workspace, b) ?? b);
}

export function pipedSource({ env }: Workspace, input: string, url?: string): Source {
  if (!input.trim()) throw new Failure("Cannot ingest standard input: it is empty.");
  if (input.includes("\0") || input.startsWith("%PDF-")) {
    throw new Failure("Cannot ingest standard input: it is binary. Pipe its text in.");
  }
  const text = maskSecrets(env, input);
  const origin = cleanLine(env, url);
  return { text, title: cleanLine(env, statedTitle(text)) ?? origin, origin, leftOut: [] };
}

/** The file or folder at `name`, from the caller's folder. */
export async function readSource(
  workspace: Workspace,
  name: string,
  url?: string,
): Promise<Source> {
  const { env } = workspace;
  if (/^https?:\/\//i.test(name)) {
    throw new Refusal(
      "Cannot fetch a URL: vaultgate has no network access. Pipe its text to " +
        '"vaultgate wiki:ingest - --url URL".',
    );
  }
  const cannot = (why: string): Failure => new Failure(`Cannot ingest "${name}": ${why}.`);
  const path = realTarget(absolute(env.cwd, name, env.home));
  const info = name ? statOf(path) : undefined;
  if (!info) throw cannot("nothing is there");
  const origin = cleanLine(env, url) ?? maskSecrets(env, pathAsOrigin(workspace, path));
  if (info.isDirectory) {
    const { text, files, leftOut } = await folderText(workspace, path);
    if (!files) {
      throw cannot("it has no file that is text, and neither git-ignored nor secret-looking");
    }
    const title = cleanLine(env, basename(path));
    return { text: maskSecrets(env, text), title, origin, files, leftOut };
  }
  const file = sourceFile(path, SOURCE_LIMIT);
  if ("reason" in file) throw cannot(`it is ${file.reason}. Pipe in the text that should be kept`);
  if (!file.text.trim()) throw cannot("it is empty");
  const text = maskSecrets(env, file.text);
  const stated = /\.(md|markdown|mdx)$/i.test(path) ? statedTitle(text) : undefined;
  const stem = basename(path).replace(/(?<=.)\.(md|markdown|mdx|txt)$/i, "");
  return { text, title: cleanLine(env, stated ?? stem), origin, leftOut: [] };
}
