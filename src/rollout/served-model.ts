import type { Served } from '../models/types.ts';

export interface Identity extends Served {
  root: string | null;
}

/**
 * How the model that answers now differs from those that answered the run so far, or null if nothing shows a change.
 * A hosted model has many fingerprints, so a new one counts only where there has always been a single one.
 */
export function describeModelChange(seen: Served[], seenRoot: string | null, now: Identity): string | null {
  const distinct = (field: keyof Served): string[] => [...new Set(seen.flatMap((served) => served[field] ?? []))];
  const [models, fingerprints] = [distinct('model'), distinct('fingerprint')];
  if (now.model && models.length > 0 && !models.includes(now.model)) return `model was ${models[0]}, now ${now.model}`;
  if (now.root && seenRoot && now.root !== seenRoot) return `weights were ${seenRoot}, now ${now.root}`;
  if (now.fingerprint && fingerprints.length === 1 && fingerprints[0] !== now.fingerprint) {
    return `fingerprint was ${fingerprints[0]}, now ${now.fingerprint}`;
  }
  return null;
}
