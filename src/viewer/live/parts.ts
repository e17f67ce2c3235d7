// This folder runs in the browser as well as on the server, so it imports nothing of Node's.
import { RunList } from './run-list.tsx';
import { RunPanel } from './run-panel.tsx';

export const LIVE_PARTS = { runs: RunList, run: RunPanel };
