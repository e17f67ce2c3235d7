import type { ComponentProps, HTMLAttributes, JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { ISLANDS } from './browser.tsx';
import { Medium } from './medium.tsx';

type Islands = typeof ISLANDS;

interface Props<Name extends keyof Islands> {
  name: Name;
  /** They must survive JSON. */
  props: ComponentProps<Islands[Name]>;
}

/** The place of a component that the browser renders. With no `<` in the JSON, no text can close its element. */
export function Island<Name extends keyof Islands>({ name, props }: Props<Name>): JSX.Element {
  return (
    <agent0-island data-name={name} data-medium={useContext(Medium)}>
      <script
        type="application/json"
        dangerouslySetInnerHTML={{ __html: JSON.stringify(props).replaceAll('<', '\\u003c') }}
      />
      <noscript>
        <p class="notice caution">This part of the page needs JavaScript.</p>
      </noscript>
    </agent0-island>
  );
}

declare module 'preact' {
  namespace JSX {
    interface IntrinsicElements {
      'agent0-island': HTMLAttributes<HTMLElement>;
    }
  }
}
