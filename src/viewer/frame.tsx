import type { ComponentChildren, ComponentProps, FunctionComponent, JSX } from 'preact';
import { viewerPaths } from '../core/viewer-paths.ts';
import { PageHeader } from '../reports/pages/layout.tsx';
import { Medium } from '../reports/pages/medium.tsx';
import type { Page } from '../reports/pages/page.ts';
import { renderDocument } from './document.tsx';
import { LIVE_PARTS } from './live/parts.ts';

const TABS = { Runs: viewerPaths.runs(), Schedules: viewerPaths.schedules() };

export interface Frame {
  title: string;
  tab?: keyof typeof TABS;
  /** The page of Temporal's UI that matches this one, if the UI is up. */
  temporalUrl?: string;
}

export function renderFrame({ title, tab, temporalUrl }: Frame, content: ComponentChildren): string {
  return renderDocument(
    title,
    <Medium value="viewer">
      <a class="skip" href="#main">
        Skip to the content
      </a>
      <header class="top">
        <nav aria-label="Viewer">
          <a class="brand" href={viewerPaths.runs()}>
            agent0
          </a>
          {Object.entries(TABS).map(([name, href]) => (
            <a href={href} aria-current={name === tab ? 'page' : undefined}>
              {name}
            </a>
          ))}
          {temporalUrl && (
            <a class="away" href={temporalUrl}>
              Temporal<span aria-hidden="true"> ↗</span>
            </a>
          )}
        </nav>
      </header>
      <main id="main">{content}</main>
    </Medium>,
  );
}

/** A view's page, with `children` between its title and its content. The browser can replace the two `data-page` parts. */
export function PageBody({ page, children }: { page: Page; children?: ComponentChildren }): JSX.Element {
  return (
    <>
      <div data-page="header">
        <PageHeader page={page} />
      </div>
      {children}
      <div data-page="content">{page.content}</div>
    </>
  );
}

type Parts = typeof LIVE_PARTS;

/** A part that is rendered here, and that the browser then keeps up to date. */
export function Live<Name extends keyof Parts>(part: { name: Name; props: ComponentProps<Parts[Name]> }): JSX.Element {
  const Part = LIVE_PARTS[part.name] as FunctionComponent<object>;
  return (
    <div data-live={part.name} data-props={JSON.stringify(part.props)}>
      <Part {...part.props} />
    </div>
  );
}
