// Names some lines of a file by their hash, so that they are found again wherever they have moved.

/** A change in more places than this concerns the whole file. */
const MOST_PASSAGES = 8;

/** FNV-1a, which is quick enough to hash every run of lines in a file. */
function hashOf(numbers: Iterable<number>): number {
  let hash = 0x811c9dc5;
  for (const number of numbers) hash = Math.imul(hash ^ number, 0x01000193) >>> 0;
  return hash;
}

function hashLine(line: string): number {
  return hashOf(new TextEncoder().encode(line.trim()));
}

/** A passage is written as its number of lines and its hash. */
function namePassage(hashes: number[]): string {
  return `${hashes.length}:${hashOf(hashes).toString(36)}`;
}

/** The lines that each hunk adds. One line alone may occur elsewhere too, so fewer than two come with the lines around them. */
export function listPassages(hunks: string[]): string[] {
  return (hunks.length > MOST_PASSAGES ? [] : hunks).flatMap((hunk) => {
    const kept = hunk.split("\n").filter((line) => /^[ +]/.test(line));
    const isAdded = (line: string): boolean => line.startsWith("+");
    const lines = kept.filter(isAdded).length > 1
      ? kept.slice(kept.findIndex(isAdded), kept.findLastIndex(isAdded) + 1)
      : kept;
    return lines.length ? namePassage(lines.map((line) => hashLine(line.slice(1)))) : [];
  });
}

export function hasPassages(text: string, passages: string[]): boolean {
  const hashes = text.split("\n").map(hashLine);
  return passages.length > 0 && passages.every((passage) => {
    const length = parseInt(passage);
    return hashes.some((_, at) => namePassage(hashes.slice(at, at + length)) === passage);
  });
}
