import { hash } from 'node:crypto';

const SEEDS = 2 ** 31;

/** A seed that depends on all of its parts, so that any worker derives the same one. */
export function seedOf(...parts: (string | number)[]): number {
  return hash('sha256', JSON.stringify(parts), 'buffer').readUInt32BE() % SEEDS;
}

/** Successive numbers from 0 up to 1. */
export function drawsFrom(seed: number): () => number {
  let drawn = 0;
  return () => seedOf(seed, drawn++) / SEEDS;
}

export function shuffled<Item>(items: readonly Item[], seed: number): Item[] {
  const draw = drawsFrom(seed);
  return items
    .map((item) => ({ item, place: draw() }))
    .sort((left, right) => left.place - right.place)
    .map(({ item }) => item);
}
