// Remembers the results of a pure function, for a long run that reads the same text again and again.

/** The memory starts afresh when its keys are this long in all. */
const MAX_CHARACTERS = 16_000_000;

/** Gives a function that calls `compute` once for each key. The key must hold all that it depends on. */
export function createMemo<T>(): (key: string, compute: () => T) => T {
  const results = new Map<string, T>();
  let characters = 0;
  return (key, compute) => {
    if (characters > MAX_CHARACTERS) {
      results.clear();
      characters = 0;
    }
    if (!results.has(key)) characters += key.length;
    return results.getOrInsertComputed(key, compute);
  };
}
