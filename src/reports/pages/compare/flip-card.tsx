import type { JSX } from 'preact';
import type { SampleKind } from '../../../core/types/samples.ts';
import { viewerPaths } from '../../../core/viewer-paths.ts';
import { KindBadges } from '../badges.tsx';
import { Badge, Folded } from '../layout.tsx';
import { InViewer } from '../medium.tsx';
import { Passage } from '../passage.tsx';
import { paramsOf } from '../samples/params.ts';
import type { ImageUrls } from '../transcript/messages.tsx';
import { Prompt, TranscriptView } from '../transcript/transcript.tsx';
import { Answer } from '../transcript/verdicts.tsx';
import { Verbatim } from '../verbatim.tsx';
import { type Choice, RunName } from './run-name.tsx';
import type { FlippedTask, ShownAttempt } from './select-flips.ts';

/** A comparison may leave a judge's verdicts out, so the compared score stands in for these. */
const VERDICTS: SampleKind[] = ['right', 'wrong', 'partial'];

function ScoreBadge({ score }: { score: number }): JSX.Element {
  if (score % 100) return <Badge tone="accent">{Math.min(99.9, Number(score.toPrecision(3)))}%</Badge>;
  return score ? <Badge tone="right">Right</Badge> : <Badge tone="wrong">Wrong</Badge>;
}

function Gold({ gold }: { gold: string }): JSX.Element | null {
  return gold ? (
    <div class="gold">
      <span class="muted">Gold</span> <Answer text={gold} />
    </div>
  ) : null;
}

interface SideProps {
  choice: Choice;
  attempt: ShownAttempt;
  other: ShownAttempt;
  images: ImageUrls;
}

const havePromptInCommon = ({ transcript: one }: ShownAttempt, { transcript: other }: ShownAttempt): boolean =>
  JSON.stringify([one.prompt, one.tools]) === JSON.stringify([other.prompt, other.tools]);

function Side({ choice, attempt, other, images }: SideProps): JSX.Element {
  const { score, tries, transcript } = attempt;
  const isBetter = score > other.score;
  return (
    <section class={`reply ${isBetter ? 'right' : 'wrong'}`} aria-label={`The reply of ${choice.name}`}>
      <header>
        <RunName choice={choice} />
        <ScoreBadge score={score} />
        <KindBadges kinds={transcript.kinds.filter((kind) => !VERDICTS.includes(kind))} />
        <InViewer>
          <a href={viewerPaths.run(choice.runId, paramsOf(transcript))}>Open in its run</a>
        </InViewer>
      </header>
      {tries > 1 && (
        <p class="muted">{`The ${isBetter ? 'best' : 'worst'} of ${tries} tries. The score above is their mean.`}</p>
      )}
      {transcript.gold !== other.transcript.gold && <Gold gold={transcript.gold} />}
      {!havePromptInCommon(attempt, other) && (
        <Folded summary="Its prompt">
          <div class="transcript">
            <Prompt transcript={transcript} images={images} />
          </div>
        </Folded>
      )}
      <div class="clipped">
        <TranscriptView transcript={transcript} images={images} withoutTask />
      </div>
    </section>
  );
}

interface Props {
  task: FlippedTask;
  choices: Choice[];
  images: ImageUrls;
  href: string;
  onOpen: (event: MouseEvent) => void;
}

export function FlipCard({ task: { benchmark, id, attempts }, choices, images, href, onOpen }: Props): JSX.Element {
  const [left, right] = attempts;
  return (
    <article class="card flip">
      <h3>
        <a href={href} onClick={onOpen}>
          <Verbatim text={`Task ${id}`} />
        </a>{' '}
        <span class="muted">
          <Verbatim text={benchmark} />
        </span>
      </h3>
      <div class="transcript clipped">
        {havePromptInCommon(left, right) ? (
          <Prompt transcript={right.transcript} images={images} />
        ) : (
          <Passage text={right.transcript.question} />
        )}
      </div>
      {left.transcript.gold === right.transcript.gold && <Gold gold={right.transcript.gold} />}
      <div class="replies">
        <Side choice={choices[0]!} attempt={left} other={right} images={images} />
        <Side choice={choices[1]!} attempt={right} other={left} images={images} />
      </div>
    </article>
  );
}
