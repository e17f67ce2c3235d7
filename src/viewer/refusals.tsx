// What a request gets when it is not let in. These pages say nothing of the home or its runs.
import type { JSX } from 'preact';
import { renderDocument } from './document.tsx';
import { Message } from './live/message.tsx';

export function refusal(message: JSX.Element): string {
  return renderDocument('Refused', <main>{message}</main>, { isSignedIn: false });
}

export function SignIn({ hadToken }: { hadToken: boolean }): JSX.Element {
  return (
    <Message title="Sign in to see this page" commands={['agent0 view']}>
      {hadToken && <p>This link's secret is wrong, or has been used or replaced.</p>}
      <p>
        The viewer is private to its owner. Run the command below where you run agent0, and open the link that it
        prints. Then reload this page.
      </p>
      <p>That signs this browser in, with a cookie, for 30 days.</p>
    </Message>
  );
}

export function ForeignRequest(): JSX.Element {
  return (
    <Message title="Refused">
      <p>
        Open the viewer as <code>127.0.0.1</code> or <code>localhost</code>, and not from within another site. To reach
        it under another name, set <code>AGENT0_VIEWER_URL</code>.
      </p>
    </Message>
  );
}
