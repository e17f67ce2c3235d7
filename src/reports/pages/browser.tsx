// The browser's script. It renders each `Island`, whenever one enters the page.
import { type FunctionComponent, render } from 'preact';
import { FlipBrowser } from './compare/flip-browser.tsx';
import { Medium } from './medium.tsx';
import type { PageContext } from './page.ts';
import { SampleBrowser } from './samples/sample-browser.tsx';

export const ISLANDS = { samples: SampleBrowser, flips: FlipBrowser };

customElements.define(
  'agent0-island',
  class extends HTMLElement {
    connectedCallback(): void {
      const Component = ISLANDS[this.dataset.name as keyof typeof ISLANDS] as FunctionComponent<object>;
      const props = JSON.parse(this.firstElementChild!.textContent) as object;
      this.replaceChildren();
      render(
        <Medium value={this.dataset.medium as PageContext['medium']}>
          <Component {...props} />
        </Medium>,
        this,
      );
    }

    disconnectedCallback(): void {
      render(null, this);
    }
  },
);
