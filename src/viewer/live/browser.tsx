// The script of the viewer's frame.
import { type FunctionComponent, hydrate } from 'preact';
import { LIVE_PARTS } from './parts.ts';

// The server cannot tell a browser from another client over plain HTTP to another machine, so it did not redirect.
const address = new URL(location.href);
if (address.searchParams.has('token')) {
  address.searchParams.delete('token');
  history.replaceState(null, '', address);
}

for (const place of document.querySelectorAll<HTMLElement>('[data-live]')) {
  const Part = LIVE_PARTS[place.dataset.live as keyof typeof LIVE_PARTS] as FunctionComponent<object>;
  hydrate(<Part {...(JSON.parse(place.dataset.props!) as object)} />, place);
}
