import type { ComponentChildren, JSX } from 'preact';

interface Props {
  title: string;
  /** What to type. */
  commands?: string[];
  children: ComponentChildren;
}

/** Stands where there is nothing to show, and says what to do. */
export function Message({ title, commands, children }: Props): JSX.Element {
  return (
    <article class="card message-card">
      <h1>{title}</h1>
      {children}
      {commands && <pre class="code">{commands.join('\n')}</pre>}
    </article>
  );
}
