import { statfsSync } from 'node:fs';
import type { Run } from '../../store/runs.ts';
import type { Installation } from './installation.ts';

const FULL_BELOW_BYTES = 2 ** 20;

export async function whatItWaitsFor({ store, home }: Installation, run: Run): Promise<string | null> {
  const { bavail, bsize } = statfsSync(home);
  // Checked here, because a worker cannot record this wait on a full disk.
  return bavail * bsize < FULL_BELOW_BYTES
    ? `free space: the disk that holds ${home} is full. Nothing saved is lost`
    : await store.notes.waitingFor(run.id);
}
