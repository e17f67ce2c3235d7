import { hash } from 'node:crypto';
import { request } from 'undici';
import { dispatcherFor } from '../../core/http.ts';
import type { RunDisplay } from '../../core/types/display.ts';
import type { RunSummary } from '../../core/types/results.ts';
import { describeModel } from '../results/phrases.ts';

const TIMEOUT_MS = 15_000;

export interface Alert {
  event: 'regression' | 'failed' | 'incomplete' | 'shutdown';
  runId: string;
  /** What happened, in a sentence or a few lines. */
  detail: string;
  /** Counts the run's alerts, from 1. */
  number?: number;
}

/** Slack reads <…> as a link or a mention, and these words may come from an endpoint's error. */
function slackText(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

const HEADLINES = {
  regression: 'scored worse than its baseline',
  failed: 'failed',
  incomplete: 'is incomplete',
  shutdown: 'uses a model that is being shut down',
};

/** Slack shows `text` and ignores the rest. `id` is the same each time that one alert is sent. */
export function alertBody(
  { event, runId, detail, number }: Alert,
  run: RunSummary | undefined,
  { viewer, comparison }: Omit<RunDisplay, 'settings'> = {},
): { id: string } & Record<string, unknown> {
  const isOnlyBelow = event === 'regression' && run?.gate?.comparisons.every(({ regressed }) => !regressed);
  const headline = isOnlyBelow ? 'scored below its minimum' : HEADLINES[event];
  const url = (event === 'regression' && !isOnlyBelow ? comparison : undefined) ?? viewer;
  const text = slackText(`agent0: run ${runId}${run ? ` of ${describeModel(run)}` : ''} ${headline}.\n${detail}`);
  return {
    id: hash('sha256', JSON.stringify([runId, run?.createdAt, event, ...(number ? [number] : [])])).slice(0, 32),
    text: url ? `${text}\n${url}` : text, // the link is percent-encoded, so it needs no escaping
    mrkdwn: false,
    event,
    runId,
    url,
    run,
  };
}

export type Delivery = { kind: 'delivered' } | { kind: 'later' | 'refused'; reason: string };

/** The URL is itself a secret, so no reason quotes it. */
export async function deliver(url: string, body: ReturnType<typeof alertBody>): Promise<Delivery> {
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? ''))
    return { kind: 'refused', reason: 'AGENT0_WEBHOOK_URL is not an http or https URL' };
  try {
    const response = await request(url, {
      method: 'POST',
      dispatcher: dispatcherFor(url),
      headers: { 'content-type': 'application/json', 'idempotency-key': body.id },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    await response.body.dump();
    const status = response.statusCode;
    if (status < 300) return { kind: 'delivered' };
    return {
      kind: status >= 500 || status === 429 || status === 408 ? 'later' : 'refused',
      reason: `The webhook answered HTTP ${status}`,
    };
  } catch (error) {
    return {
      kind: 'later',
      reason: `The webhook cannot be reached (${(error as { code?: string }).code ?? 'no answer'})`,
    };
  }
}
