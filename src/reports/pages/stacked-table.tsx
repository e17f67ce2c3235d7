import type { ComponentChildren, JSX } from 'preact';
import type { Tone } from './layout.tsx';

interface Props<Item> {
  items: Item[];
  /** Each heading with its cell. */
  columns: [string, (item: Item) => ComponentChildren][];
  /** Tints a row that needs attention. */
  toneOf?: (item: Item) => Tone | undefined;
}

/** A table whose rows become blocks on a phone, with each heading beside its cell. */
export function StackedTable<Item>({ items, columns, toneOf }: Props<Item>): JSX.Element {
  return (
    <div class="scroll">
      <table class="stacked">
        <thead>
          <tr>
            {columns.map(([heading]) => (
              <th scope="col">{heading}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {items.map((item) => (
            <tr class={toneOf?.(item)}>
              {columns.map(([heading, cellOf]) => {
                const cell = cellOf(item);
                return <td data-heading={heading}>{cell && <div>{cell}</div>}</td>;
              })}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
