// What a run shows in Temporal's web UI, as its memo and as Markdown. Pure functions only.
import { excerpt } from '../core/errors.ts';
import { isMatrix } from '../core/jobs.ts';
import type { RunDisplay } from '../core/types/display.ts';
import type { RunSummary } from '../core/types/results.ts';
import { describeCounts, describeModel, describeScore } from '../engine/results/phrases.ts';
import { describeGate } from '../reports/gate-phrases.ts';
import { asCode } from './markdown.ts';

interface Score {
  name: string;
  score: string;
  counts?: string;
}

function scoresOf(summary: RunSummary): Score[] {
  if (summary.status === 'running') return []; // the workflow knows only those of the last stop
  const scored = isMatrix(summary)
    ? summary.cells.map((cell, index) => ({ ...cell, suffix: ` of cell-${index + 1} (${describeModel(cell)})` }))
    : [{ ...summary, suffix: '' }];
  return scored.flatMap(({ results, averages, suffix }) => [
    ...results.map((each) => ({
      name: each.benchmark + suffix,
      score: describeScore(each),
      counts: describeCounts(each),
    })),
    ...averages.map((each) => ({ name: each.name + suffix, score: describeScore(each) })),
  ]);
}

const gateOf = ({ status, gate }: RunSummary): string[] =>
  status === 'completed' && gate ? describeGate(gate).split('\n') : [];

/** A memo can be read with no worker. Null removes a field. */
export function memoOf(summary: RunSummary, { viewer, comparison, settings }: RunDisplay): Record<string, unknown> {
  const scores = scoresOf(summary).map(({ name, score, counts }) => [name, counts ? `${score}, ${counts}` : score]);
  const gate = gateOf(summary);
  return {
    viewer: viewer ?? null,
    comparison: comparison ?? null,
    settings,
    scores: scores.length > 0 ? Object.fromEntries(scores) : null,
    gate: gate.length > 0 ? gate : null,
  };
}

function describeSetting(value: unknown): string {
  if (Array.isArray(value)) return value.map(describeSetting).join('; ');
  if (typeof value !== 'object' || value === null) return String(value);
  const { name, ...fields } = value as { name?: string };
  const listed = Object.entries(fields)
    .map(([key, each]) => `${key} ${describeSetting(each)}`)
    .join(', ');
  return name ? `${name} (${listed})` : listed;
}

export function linksOf({ viewer, comparison }: Omit<RunDisplay, 'settings'>): string {
  const links = [
    viewer && `[Open the run and its transcripts in the viewer](${viewer})`,
    comparison && `[Compare it with its baseline](${comparison})`,
  ];
  return links.filter(Boolean).join(' · ');
}

export function settingsOf({ settings }: RunDisplay): string {
  const lines = Object.entries(settings).map(([name, value]) => `${name}: ${asCode(describeSetting(value) || 'none')}`);
  return ['**Settings**', ...lines].join('\n');
}

/** The web UI keeps a paragraph's line breaks. `display` is missing from the histories of release 0.1.0. */
export function detailsOf(summary: RunSummary, display: RunDisplay | undefined, notice?: string): string {
  const { runId, status, reason, waitingFor, progress, shards, failedShards, gate } = summary;
  const verdict = status !== 'completed' ? '' : gate?.regressed ? ', and regressed' : '';
  const paragraphs = [
    `**${status}${verdict}**: ${asCode(describeModel(summary))}, ${progress.saved} of ${progress.total} samples saved, ${shards.done} of ${shards.total} shards done`,
    display && linksOf(display),
    notice && `**A command was ignored.** ${asCode(notice)}`,
    reason && asCode(reason),
    waitingFor && `Waiting for ${asCode(waitingFor)}`,
    scoresOf(summary)
      .map(({ name, score, counts }) => `${asCode(name)}: **${score}**${counts ? `, ${counts}` : ''}`)
      .join('\n'),
    gateOf(summary)
      .map((line) => asCode(line.trim()))
      .join('\n'),
    shards.failed > 0 &&
      [
        `**Failed shards (${shards.failed}).** The signal \`retry\` runs what they are missing, and so does a reset of one.`,
        ...failedShards.map(({ shard, error }) => `${asCode(`${runId}/${shard}`)}: ${asCode(excerpt(error))}`),
      ].join('\n'),
    display && settingsOf(display),
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}
