import type { RunAnalysis } from '../../../core/types/results.ts';
import { viewerPaths } from '../../../core/viewer-paths.ts';
import { describeModel } from '../../../engine/results/phrases.ts';
import { facetsOf } from '../../../engine/results/sample-list.ts';
import { manifestOf } from '../../../engine/runs/manifest.ts';
import type { Run } from '../../../store/runs.ts';
import type { Store } from '../../../store/store.ts';
import { cautionsOf, describeSpending, factsTable, formatCount } from '../../facts.ts';
import { checksTable } from '../../gate-checks.ts';
import { samplesThatFit } from '../../report-samples.ts';
import { revisionsTable } from '../../tables.ts';
import { Island } from '../island.tsx';
import { Card, Cards, Facts, FoldedJson, Notices, Section, TableCard } from '../layout.tsx';
import type { Page, PageContext } from '../page.ts';
import type { SampleBrowserProps } from '../samples/sample-browser.tsx';
import { BenchmarkCards, OverviewCard } from './breakdowns.tsx';
import { ScoreCards } from './scores.tsx';

/** A longer list of subjects or levels is of no use to choose from. */
const MOST_CHOICES = 500;

async function samplesFor(
  store: Store,
  run: Run,
  context: PageContext,
): Promise<Pick<SampleBrowserProps, 'origin'> & Pick<Page, 'samples' | 'omissions'>> {
  if (context.medium === 'viewer') return { origin: viewerPaths.run(run.id) };
  const { packed, omissions } = await samplesThatFit(store, run, context.only);
  return { origin: packed, samples: packed.samples.length, omissions };
}

export async function evaluationPage(
  store: Store,
  run: Run,
  analysis: RunAnalysis,
  context: PageContext,
): Promise<Page> {
  const { runId, status, createdAt, usage, results } = analysis;
  const { origin, samples, omissions = [] } = await samplesFor(store, run, context);
  const facets = await facetsOf(store, run);
  const browser: SampleBrowserProps = {
    origin,
    facets: { ...facets, subject: facets.subject.slice(0, MOST_CHOICES), level: facets.level.slice(0, MOST_CHOICES) },
    hasRepeats: run.settings.benchmarks.some(({ repeats }) => repeats > 1),
    isLive: context.medium === 'viewer' && status !== 'completed' && status !== 'cancelled',
  };
  const lengths = await Array.fromAsync(results, ({ benchmark }) => store.results.replyLengths(run, benchmark));
  const hasScores = results.some(({ score }) => score !== null);
  const manifest = await manifestOf(store, run);
  const content = (
    <>
      <section id="scores">
        <Notices texts={cautionsOf(analysis)} />
        <ScoreCards analysis={analysis} />
        <TableCard table={checksTable(analysis)} />
      </section>
      <Section id="transcripts" title="Transcripts">
        <Notices texts={omissions} />
        <Island name="samples" props={browser} />
      </Section>
      <Section id="plots" title="Plots">
        {!hasScores && <p class="muted">There is no score to plot.</p>}
        <Cards>
          <OverviewCard analysis={analysis} />
          {results.map((result, index) => (
            <BenchmarkCards result={result} lengths={lengths[index]!} />
          ))}
        </Cards>
      </Section>
      <Section id="run" title="How it was run">
        <Cards>
          <Card>
            <Facts rows={factsTable(analysis, manifest).rows} />
            <FoldedJson summary="Manifest, with the prompts" value={manifest} />
          </Card>
          <TableCard table={revisionsTable(analysis)} />
        </Cards>
      </Section>
    </>
  );
  return {
    title: `${describeModel(analysis)} on ${run.settings.suite ?? results.map(({ benchmark }) => benchmark).join(', ')}`,
    byline: [
      `Run ${runId}`,
      status,
      createdAt.slice(0, 10),
      `${formatCount(usage.requests)} requests`,
      `cost ${describeSpending(usage, analysis)}`,
    ],
    sections: { scores: 'Scores', transcripts: 'Transcripts', plots: 'Plots', run: 'How it was run' },
    content,
    samples,
    omissions,
  };
}
