// The lines of a text: which are fenced code, and how to replace some.

export interface Line {
  text: string;
  /** Position in the file, from 0. */
  index: number;
  /** Whether the line is a code fence or inside one. */
  code: boolean;
}

/** Marks the lines that are fenced code. */
export function markCode(texts: string[], offset = 0): { lines: Line[]; openFence?: string } {
  let openFence: string | undefined;
  const lines = texts.map((text, index): Line => {
    const [, bullet, fence, rest] =
      /^[ \t]*((?:[-*+]|\d{1,9}[.)])[ \t]+)?(`{3,}|~{3,})(.*)$/s.exec(text) ?? [];
    const wasOpen = openFence !== undefined;
    if (openFence) {
      if (!bullet && fence?.startsWith(openFence) && !rest.trim()) openFence = undefined;
    } else if (fence && !(fence[0] === "`" && rest.includes("`"))) openFence = fence;
    return { text, index: index + offset, code: wasOpen || openFence !== undefined };
  });
  return { lines, openFence };
}

/** Replaces whole lines, given by position, and keeps every line ending. Null removes a line. */
export function replaceLines(text: string, changes: Map<number, string | null>): string {
  const parts = text.split(/(\r\n|\r|\n)/);
  for (const [index, line] of changes) {
    parts[index * 2] = line ?? "";
    if (line === null) parts[index * 2 + 1] = "";
  }
  return parts.join("");
}

/** Whether the line opens a block of its own, and so cannot be the rest of a wrapped one. */
export function opensBlock({ text, code }: Line): boolean {
  return code || /^\s*(?:$|(?:[-*+]|\d{1,9}[.)]|#{1,6})(?:\s|$)|[>|]|<!--|[-=]+\s*$)/.test(text);
}

/** The lines with each list item that was wrapped on one line again. */
export function unwrappedItems(lines: Line[]): Line[] {
  const joined: Line[] = [];
  let inItem = false;
  for (const line of lines) {
    if (inItem && /^\s/.test(line.text) && !opensBlock(line)) {
      const item = joined.pop()!;
      joined.push({ ...item, text: `${item.text} ${line.text.trim()}` });
      continue;
    }
    joined.push(line);
    inItem = !line.code && /^\s*(?:[-*+]|\d{1,9}[.)])\s/.test(line.text);
  }
  return joined;
}
