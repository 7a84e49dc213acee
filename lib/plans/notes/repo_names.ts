// Reads the repos that a step names, as people write them.
import { fold } from "../../base/text.ts";

export interface NamedRepos {
  /** Configured names, sorted. */
  known: string[];
  unknown: string[];
  /** The unknown names that are marked `(new)`. */
  created?: string[];
}

/** Reads `api`, `` `api` and worker ``, `[[api]], ./worker/ (the queue)` and the like. */
export function readRepos(text: string, repos: Record<string, string>): NamedRepos {
  const find = (word: string): string | undefined => {
    const wanted = fold(word.trim().replace(/^\.\/(?=.)/, "").replace(/\/$/, ""));
    const names = Object.keys(repos);
    return names.find((name) => fold(name) === wanted) ??
      names.find((name) => fold(repos[name]) === wanted);
  };
  const known = new Set<string>();
  const unknown: string[] = [];
  const read = (piece: string, splitters: ((text: string) => string[])[]): void => {
    if (!piece.trim()) return;
    const name = find(piece) ?? find(piece.replace(/\.\s*$/, ""));
    if (name) known.add(name);
    else if (splitters.length) {
      splitters[0](piece).forEach((part) => read(part, splitters.slice(1)));
    } else if (!/^[-—–]$/.test(piece.trim())) unknown.push(piece.trim());
  };
  read(text.replace(/\s+/g, " ").replace(/[`*"]|\[\[|\]\]/g, ""), [
    (whole) => whole.split(/[,;](?![^()]{0,80}\))|<br ?\/?>/i),
    (item) => [item.replace(/\([^()]*\)/g, "").split(/ [—–-] /)[0].replace(/[[\]]/g, "")],
    (item) => item.split(/\+|&| and | \/ /i),
  ]);
  const isNew = (name: string): boolean =>
    /^[\p{L}\p{N}][\p{L}\p{N}._-]*$/u.test(name) &&
    new RegExp(`${RegExp.escape(name)}\\W{0,4}\\(new( repo\\w*)?\\)`, "i").test(text);
  const created = unknown.filter(isNew);
  return { known: [...known].sort(), unknown, ...created.length && { created } };
}

/** The configured repos, and new ones in folders of their own names. */
export function withNames(repos: Record<string, string>, names: string[]): Record<string, string> {
  return { ...Object.fromEntries(names.map((name) => [name, name])), ...repos };
}
