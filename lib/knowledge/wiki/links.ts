// The links in a page, and the notes that they lead to.
import { dirname } from "@std/path/posix/dirname";
import { resolve } from "@std/path/posix/resolve";
import { decodePercents, fold } from "../../base/text.ts";
import { withoutComments } from "../../markdown/sections.ts";
import { WIKI } from "../records/layout.ts";
import type { Page } from "./page.ts";

const ATTACHMENT =
  /\.(png|jpe?g|gif|svg|webp|avif|bmp|pdf|mp[34]|wav|ogg|mov|webm|m4a|flac|canvas|base|[ct]sv|txt|docx?|xlsx?|pptx?|epub|zip)$/i;
const LINK = /\\.|`[^`]*`|\[\[([^[\]]+)\]\]|\]\(<?([^()<>:#]+\.md)(?:#[^()]*)?>?\)/g;

/** The notes that a line links to, as it names them. Code spans and attachments do not count. */
export function targetsIn(line: string): string[] {
  return [...line.matchAll(LINK)].flatMap(([, wiki, markdown]) => {
    const target = (wiki?.split(/\\?\||#/)[0] ?? decodePercents(markdown ?? "")).trim();
    return target && !ATTACHMENT.test(target) ? target.replace(/\.md$/i, "") : [];
  });
}

export function targetsOf({ note }: Page): string[] {
  const lines = withoutComments(note.sections.flatMap(({ lines }) => lines));
  return [...new Set(lines.flatMap(({ text, code }) => code ? [] : targetsIn(text)))];
}

/** Resolves links as Obsidian does: by a note's name, or by any end of its path. */
export class Links {
  #byEnding = new Map<string, string[]>();

  constructor(paths: string[]) {
    for (const path of paths) this.add(path);
  }

  add(path: string): void {
    const parts = fold(path.slice(0, -".md".length)).split("/");
    for (const ending of parts.map((_, at) => parts.slice(at).join("/"))) {
      this.#byEnding.getOrInsert(ending, []).push(path);
    }
  }

  /** The notes that a link in the note at `from` can mean. */
  resolve(target: string, from: string): string[] {
    const path = /^\.\.?\//.test(target) ? resolve("/", dirname(from), target) : target;
    return this.#byEnding.get(fold(path.replace(/^\//, ""))) ?? [];
  }

  /** The other notes that a page links to. */
  from(page: Page): Set<string> {
    const paths = new Set(targetsOf(page).flatMap((target) => this.resolve(target, page.path)));
    paths.delete(page.path);
    return paths;
  }

  /** A link to a page: its name, with its folder when another page has that name too. */
  to({ path, stem }: Pick<Page, "path" | "stem">): string {
    const shared = this.resolve(stem, path).some((other) => other !== path);
    return `[[${shared ? path.slice(WIKI.length + 1, -".md".length) : stem}]]`;
  }
}
