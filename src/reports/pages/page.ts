import type { ComponentChildren } from 'preact';
import type { SampleKind } from '../../core/types/samples.ts';

/** What a view shows. `renderFile` makes one file of it, and the viewer puts it in its own frame. */
export interface Page {
  title: string;
  /** The facts under the title. */
  byline: string[];
  /** The ids and headings of its sections, to jump to. */
  sections?: Record<string, string>;
  content: ComponentChildren;
  /** Of a file: how many samples it holds, and what it had to leave out. */
  samples?: number;
  omissions?: string[];
}

/** A file must hold all that it shows. The viewer has a URL's query, other pages to link to, and the store. */
export type PageContext = { medium: 'file'; only?: SampleKind } | { medium: 'viewer'; query: URLSearchParams };
