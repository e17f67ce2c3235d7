import { summarizeCoevolution } from '../coevolution/summary.ts';
import { summarizeSearch } from '../harness-search/summary.ts';
import type { Run } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { jobOf } from './jobs.ts';
import type { RunSummary } from './result-types.ts';
import { summarize } from './summary.ts';

const SUMMARIES = { evaluate: summarize, coevolve: summarizeCoevolution, evolveHarness: summarizeSearch };

/** The JSON of the command that started the run, whichever that was. */
export function summarizeAny(store: Store, run: Run): Promise<RunSummary> {
  return SUMMARIES[jobOf(run)](store, run);
}
