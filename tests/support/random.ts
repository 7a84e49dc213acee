export interface Random {
  /** Gives a whole number from 0 up to, and not including, the limit. */
  below(limit: number): number;
  pick<T>(items: readonly T[]): T;
}

/** A seeded generator, so that a failure can be replayed. */
export function seeded(seed: number): Random {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (limit: number): number => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
  return { below, pick: (items) => items[below(items.length)] };
}
