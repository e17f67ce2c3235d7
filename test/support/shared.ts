import { existsSync } from 'node:fs';
import { resolve } from 'node:path';

/** Real data sets and recordings, which may not be redistributed. Tests that need them skip without them. */
export const SHARED = resolve(import.meta.dirname, '../../../shared');
export const hasShared = existsSync(resolve(SHARED, 'data'));
