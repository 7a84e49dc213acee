// One change to the wiki: its pages, then their cross-references, the indexes and the log.
import { warnOnFailure } from "../../base/errors.ts";
import { withLock } from "../../base/lock.ts";
import { vaultPath } from "../../base/paths.ts";
import { slugify } from "../../base/slug.ts";
import { fold, inline, lineEnding, timestamp } from "../../base/text.ts";
import { updateText } from "../../base/write.ts";
import { addToSection, appendSection } from "../../markdown/sections.ts";
import { type Workspace, writableVault } from "../../workspace/workspace.ts";
import { KNOWLEDGE, REINDEX_HINT, usesVault, WIKI } from "../records/layout.ts";
import { furnishVault, WIKI_LOG } from "../records/vault_files.ts";
import { refreshVaultIndex } from "../records/vault_index.ts";
import { Links } from "./links.ts";
import { nameIndex, pagesMentioned } from "./mentions.ts";
import { type Kind, type Page, parsePage, readPages } from "./page.ts";
import { extendedPage, newPage, type PageDraft } from "./page_text.ts";
import { writeWikiIndex } from "./wiki_index.ts";

/** No hook waits on this, and giving up would cost the page. */
const WAIT_SECONDS = 100;

function isNamed({ title, aliases }: Page, name: string): boolean {
  return [title, ...aliases].map(fold).includes(fold(name));
}

/** The caller holds the vault's lock from before constructing it until after `finish`. */
export class WikiEditor {
  readonly links: Links;
  /** The paths of the pages that this change wrote. Those that only gained a link are not among them. */
  readonly written = new Map<string, "created" | "updated">();
  #workspace: Workspace;
  #pages: Map<string, Page>;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    const pages = readPages(workspace);
    this.links = new Links(pages.map(({ path }) => path));
    this.#pages = new Map(pages.map((page) => [page.path, page]));
  }

  get pages(): Page[] {
    return [...this.#pages.values()];
  }

  /** The page of one of those kinds that has this title or alias, else its slug. */
  find(name: string, kinds: Kind[]): Page | undefined {
    const pages = kinds.flatMap((kind) => this.pages.filter((page) => page.kind === kind));
    const slug = slugify(name);
    return pages.find((page) => isNamed(page, name)) ??
      pages.find(({ stem }) => slugify(stem) === slug);
  }

  /** Passes a page's text through `change`. */
  edit(path: string, change: (text: string | undefined) => string): Page {
    let text = "";
    updateText(vaultPath(this.#workspace.vault, path), (old) => text = change(old));
    if (!this.#pages.has(path)) this.links.add(path);
    const page = parsePage(path, text);
    this.#pages.set(path, page);
    return page;
  }

  /** Makes the page, or extends it. Without a `path`, its title says which page that is. */
  write(draft: PageDraft, path = this.find(draft.title, [draft.kind])?.path): Page {
    const now = this.#workspace.env.now();
    const target = path ?? `${WIKI}/${draft.kind}/${slugify(draft.title)}.md`;
    const known = this.#pages.get(target);
    // "C" and "C++" have one slug, so an update keeps the title that it was given.
    const isOwn = !known || ["", draft.title].includes(draft.body) || isNamed(known, draft.title);
    const body = isOwn ? draft.body : `${inline(draft.title)}\n\n${draft.body}`;
    const page = this.edit(
      target,
      (old) => old?.trim() ? extendedPage(old, { ...draft, body }, now) : newPage(draft, now),
    );
    this.written.getOrInsert(target, known ? "updated" : "created");
    return page;
  }

  /** Adds to the `## Related` of `from` each page that it does not link to yet. Gives the count. */
  relate(from: string, to: Iterable<string>): number {
    const linked = this.links.from(this.#pages.get(from)!);
    const lines = [...new Set(to)].filter((path) => path !== from && !linked.has(path))
      .map((path) => `- ${this.links.to(this.#pages.get(path)!)}`);
    if (!lines.length) return 0;
    return warnOnFailure(this.#workspace.env, "Cannot add a link.", () => {
      this.edit(from, (text = "") => addToSection(text, "Related", lines.join(lineEnding(text))));
      return lines.length;
    }) ?? 0;
  }

  /** Links the written pages to those that they mention, and those that mention them back. */
  #crossReference(): number {
    const { pages } = this;
    const all = nameIndex(pages);
    const written = nameIndex(pages.filter(({ path }) => this.written.has(path)));
    return pages.reduce((sum, page) => {
      const named = pagesMentioned(page, this.written.has(page.path) ? all : written);
      return sum + (named.size && this.relate(page.path, named));
    }, 0);
  }

  /** The pages are saved by now, so what fails here is a warning. */
  finish(verb: "add" | "ingest", title: string): void {
    const { vault, env } = this.#workspace;
    const added = this.#crossReference();
    const warning = `Cannot update the wiki's index. ${REINDEX_HINT}`;
    warnOnFailure(env, warning, () => writeWikiIndex(vault, this.pages));
    logEntry(this.#workspace, `${verb} | ${title}`, [
      ...this.written.entries().map(([path, action]) =>
        `${path.slice(KNOWLEDGE.length + 1)} (${action})`
      ),
      `cross-references added: ${added}`,
    ]);
    if (usesVault(this.#workspace)) refreshVaultIndex(this.#workspace);
    else furnishVault(this.#workspace);
  }
}

/** Appends to `wiki/log.md`. The caller holds the vault's lock. */
export function logEntry({ vault, env }: Workspace, subject: string, facts: string[]): void {
  const heading = `[${timestamp(env.now())}] ${inline(subject)}`;
  const body = facts.map((fact) => `- ${fact}`).join("\n");
  const append = (text = "# Wiki Log\n"): string => appendSection(text, heading, body);
  warnOnFailure(env, "Cannot add to the wiki's log.", () => {
    updateText(vaultPath(vault, WIKI_LOG), append, Infinity);
  });
}

export function editWiki<T>(
  workspace: Workspace,
  action: (wiki: WikiEditor) => T | Promise<T>,
): Promise<T> {
  return withLock(writableVault(workspace), () => action(new WikiEditor(workspace)), WAIT_SECONDS);
}
