import type { ComponentChildren, JSX } from 'preact';
import type { Page } from './page.ts';
import { Verbatim } from './verbatim.tsx';

interface Parent {
  children?: ComponentChildren;
}

/** A `TextTable` is one. */
export interface Tabular {
  title: string;
  head: ComponentChildren[];
  rows: ComponentChildren[][];
}

export type Tone = 'right' | 'wrong' | 'caution' | 'accent' | 'neutral';

const asText = (content: ComponentChildren): ComponentChildren =>
  typeof content === 'string' ? <Verbatim text={content} /> : content;

/** `children` go beside the title. */
export function PageHeader({ page, children }: Parent & { page: Omit<Page, 'content'> }): JSX.Element {
  const { title, byline, sections } = page;
  return (
    <header class="page-header">
      <div>
        <h1>{asText(title)}</h1>
        <p class="muted">{asText(byline.join(' · '))}</p>
      </div>
      {children}
      {sections && (
        <nav aria-label="Sections">
          {Object.entries(sections).map(([id, heading]) => (
            <a href={`#${id}`}>{heading}</a>
          ))}
        </nav>
      )}
    </header>
  );
}

export function Section({ id, title, children }: Parent & { id?: string; title: string }): JSX.Element {
  return (
    <section id={id} class="section">
      <h2>{title}</h2>
      {children}
    </section>
  );
}

/** It takes the focus, so that the keyboard can scroll a wide one. */
export function Table({ table: { title, head, rows } }: { table: Tabular }): JSX.Element {
  return (
    <div class="scroll" role="group" aria-label={title} tabindex={0}>
      <table>
        <thead>
          <tr>
            {head.map((cell) => (
              <th scope="col">{asText(cell)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell) => (
                <td>{asText(cell)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Folded({ summary, children }: Parent & { summary: ComponentChildren }): JSX.Element {
  return (
    <details>
      <summary>{asText(summary)}</summary>
      {children}
    </details>
  );
}

export function FoldedJson({ summary, value }: { summary: string; value: unknown }): JSX.Element {
  return (
    <Folded summary={summary}>
      <pre class="code">{asText(JSON.stringify(value, null, 2))}</pre>
    </Folded>
  );
}

/** `table` holds a plot's figures, and is folded away under it. */
export function Card({ title, table, children }: Parent & { title?: string; table?: Tabular }): JSX.Element {
  return (
    <article class="card">
      {title && <h3>{asText(title)}</h3>}
      {children}
      {table && (
        <Folded summary="Table">
          <Table table={table} />
        </Folded>
      )}
    </article>
  );
}

/** Cards that share a row. */
export function Cards({ children }: Parent): JSX.Element {
  return <div class="cards">{children}</div>;
}

/** Nothing, if the table has no rows. */
export function TableCard({ table }: { table: Tabular }): JSX.Element | null {
  if (table.rows.length === 0) return null;
  return (
    <Card title={table.title}>
      <Table table={table} />
    </Card>
  );
}

export function Notice({ tone = 'caution', children }: Parent & { tone?: Tone }): JSX.Element {
  return <p class={`notice ${tone}`}>{asText(children)}</p>;
}

export function Notices({ texts }: { texts: string[] }): JSX.Element {
  return (
    <>
      {texts.map((text) => (
        <Notice>{text}</Notice>
      ))}
    </>
  );
}

export function Badge({ tone = 'neutral', children }: Parent & { tone?: Tone }): JSX.Element {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** Terms, each beside its value. */
export function Facts({ rows }: { rows: ComponentChildren[][] }): JSX.Element {
  return (
    <dl class="facts">
      {rows.map(([term, value]) => (
        <>
          <dt>{asText(term)}</dt>
          <dd>{asText(value)}</dd>
        </>
      ))}
    </dl>
  );
}
