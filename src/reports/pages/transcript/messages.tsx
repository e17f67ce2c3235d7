import type { ComponentChildren, JSX } from 'preact';
import type { Image } from '../../../core/types/model.ts';
import type { SampleTurn } from '../../../engine/results/samples.ts';
import type { PromptMessage } from '../../../engine/results/transcript.ts';
import { Badge } from '../layout.tsx';
import { Passage } from '../passage.tsx';
import { Verbatim } from '../verbatim.tsx';

/** Data URLs by hash. */
export type ImageUrls = Record<string, string | undefined>;

export const ROLES = { system: 'System', user: 'User', assistant: 'Assistant', tool: 'Tool' };

interface BubbleProps {
  side: 'given' | 'model';
  title: string;
  note?: string;
  children: ComponentChildren;
}

export function Bubble({ side, title, note, children }: BubbleProps): JSX.Element {
  return (
    <section class={`message ${side}`}>
      <header>
        <h4>{title}</h4>
        {note && <span class="muted">{note}</span>}
      </header>
      {children}
    </section>
  );
}

export function Reasoning({ text }: { text: string | null | undefined }): JSX.Element | null {
  if (!text) return null;
  return (
    <details class="reasoning" open>
      <summary>Reasoning</summary>
      <Passage text={text} />
    </details>
  );
}

function Picture({ image: { hash, width, height }, urls }: { image: Image; urls: ImageUrls }): JSX.Element {
  const [url, name] = [urls[hash], `image ${hash.slice(0, 12)}`];
  return (
    <figure class="image">
      {url && <img src={url} alt={name} />}
      <figcaption class="muted">
        {name}, {width} × {height}
        {!url && ', left out for its size'}
      </figcaption>
    </figure>
  );
}

/** `said` is the text of the call's turn. A fenced program that stands in it is not shown again. */
export function Call({ call, said }: { call: SampleTurn['calls'][number]; said: string }): JSX.Element {
  const { code, tool, output, status, limit } = call;
  return (
    <div class="call">
      {(tool !== undefined || !said.includes(code)) && (
        <>
          <h5>{tool === undefined ? 'Program' : <Verbatim text={`Call of ${tool}`} />}</h5>
          <pre class="passage program">
            <Verbatim text={code} />
          </pre>
        </>
      )}
      {output !== undefined && (
        <>
          <h5>
            Output{' '}
            {status !== 'ok' && status !== 'kept' && <Badge tone="wrong">{limit ? `${limit} limit` : status}</Badge>}
          </h5>
          <pre class="passage output">{output ? <Verbatim text={output} /> : <i class="muted">Empty.</i>}</pre>
        </>
      )}
    </div>
  );
}

export function Message({ message, urls }: { message: PromptMessage; urls: ImageUrls }): JSX.Element {
  const { role, content, reasoning, images = [], calls = [] } = message;
  return (
    <Bubble side="given" title={ROLES[role]}>
      <Reasoning text={reasoning} />
      {(content || images.length + calls.length === 0) && <Passage text={content} />}
      {images.map((image) => (
        <Picture image={image} urls={urls} />
      ))}
      {calls.map((call) => (
        <Call call={call} said={content} />
      ))}
    </Bubble>
  );
}
