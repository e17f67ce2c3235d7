import type { JSX } from 'preact';
import type { RunAnalysis, Scored } from '../../../core/types/results.ts';
import { describeCounts, describeOtherScores, describeScope, describeScore } from '../../../engine/results/phrases.ts';
import { limitsOf, resultsUnder } from '../../facts.ts';
import { Badge, Card, Cards } from '../layout.tsx';
import { Verbatim } from '../verbatim.tsx';

interface Props {
  name: string;
  scored: Scored;
  lines: string[];
  /** They stand beside the figure, so that it is never read without them. */
  limits?: string[];
}

export function ScoreCard({ name, scored, lines, limits = [] }: Props): JSX.Element {
  const { score, ci95 } = scored;
  return (
    <Card title={name}>
      {score === null || !ci95 ? (
        <p class="score">{describeScore(scored)}</p>
      ) : (
        <>
          <p class="score">
            <b>{score.toFixed(1)}%</b>{' '}
            {limits.map((limit) => [<Badge tone={limit === 'partial' ? 'caution' : 'neutral'}>{limit}</Badge>, ' '])}
            <span class="muted">
              95% interval {ci95[0].toFixed(1)} to {ci95[1].toFixed(1)}
            </span>
          </p>
          <div class="meter" style={{ '--score': score, '--low': ci95[0], '--high': ci95[1] }} />
        </>
      )}
      {lines.map((line) => (
        <p class="muted">
          <Verbatim text={line} />
        </p>
      ))}
    </Card>
  );
}

export function ScoreCards({ analysis: { results, averages } }: { analysis: RunAnalysis }): JSX.Element {
  return (
    <Cards>
      {averages.map((average) => (
        <ScoreCard
          name={average.name}
          scored={average}
          limits={limitsOf(resultsUnder({ results, averages }, average))}
          lines={[`the mean of ${average.benchmarks.join(', ')}`]}
        />
      ))}
      {results.map((result) => (
        <ScoreCard
          name={`${result.benchmark}${result.judge ? ', with the judge' : ''}`}
          scored={result}
          limits={limitsOf([result])}
          lines={[`${describeScope(result)}; ${describeCounts(result)}`, ...describeOtherScores(result)]}
        />
      ))}
    </Cards>
  );
}
