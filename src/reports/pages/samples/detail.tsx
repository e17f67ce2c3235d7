import type { JSX } from 'preact';
import { KindBadges } from '../badges.tsx';
import { RawTextSwitch } from '../passage.tsx';
import { type TranscriptProps, TranscriptView } from '../transcript/transcript.tsx';
import { Verbatim } from '../verbatim.tsx';
import { paramsOf } from './params.ts';

interface Props extends TranscriptProps {
  name: string;
  onRaw: (isRaw: boolean) => void;
}

export function SampleDetail({ name, onRaw, ...shown }: Props): JSX.Element {
  const { benchmark, subject, level, kinds } = shown.transcript;
  const named = Object.entries(paramsOf(shown.transcript)).filter(([, value]) => value);
  return (
    <>
      <header class="detail-head">
        <div>
          <h3>
            <Verbatim text={name} /> <KindBadges kinds={kinds} />
          </h3>
          <p class="muted">
            <Verbatim text={[benchmark, subject, level && `level ${level}`].filter(Boolean).join(' · ')} />
          </p>
        </div>
        <RawTextSwitch onChange={onRaw} />
        <a href={`?${new URLSearchParams(named).toString()}`} aria-label="Link to this sample">
          Link
        </a>
      </header>
      <TranscriptView {...shown} />
    </>
  );
}
