import { type ComponentChildren, createContext, type JSX } from 'preact';
import { useContext } from 'preact/hooks';
import type { PageContext } from './page.ts';

export const Medium = createContext<PageContext['medium']>('file');

/** A link to another page of the viewer. In a file it is only its text. */
export function ViewerLink({ href, children }: { href: string; children: ComponentChildren }): JSX.Element {
  return useContext(Medium) === 'viewer' ? <a href={href}>{children}</a> : <>{children}</>;
}

/** What a file leaves out, such as a link that would be no use as text. */
export function InViewer({ children }: { children: ComponentChildren }): JSX.Element | null {
  return useContext(Medium) === 'viewer' ? <>{children}</> : null;
}

/** What the viewer's own frame shows already. */
export function InFile({ children }: { children: ComponentChildren }): JSX.Element | null {
  return useContext(Medium) === 'file' ? <>{children}</> : null;
}
