// What the viewer answers to `viewerSource`.
import type { SamplePage } from '../../../core/types/samples.ts';
import { findSample, listSamples } from '../../../engine/results/sample-list.ts';
import { imagesShownIn, transcriptOf } from '../../../engine/results/transcript.ts';
import type { Run } from '../../../store/runs.ts';
import type { Store } from '../../../store/store.ts';
import { imagesThatFit } from '../../report-samples.ts';
import type { TranscriptProps } from '../transcript/transcript.tsx';
import { keyOf, queryOf } from './params.ts';

export function answerList(store: Store, run: Run, query: URLSearchParams, signal?: AbortSignal): Promise<SamplePage> {
  return listSamples(store, run, queryOf(Object.fromEntries(query)), signal);
}

/** Undefined if the run has no such sample. */
export async function answerSample(
  store: Store,
  run: Run,
  query: URLSearchParams,
): Promise<TranscriptProps | undefined> {
  const key = keyOf(Object.fromEntries(query), run.settings.benchmarks[0]?.name ?? '');
  const stored = key && (await findSample(store, run, key));
  if (!stored) return undefined;
  const transcript = transcriptOf(run, stored);
  return { transcript, images: await imagesThatFit(store, imagesShownIn(transcript)) };
}
