// The supervisor's viewer.
import { readProcessEnv } from '../core/process-env.ts';
import { serveViewer } from './serve.ts';

process.on('disconnect', () => process.exit());
if (!process.connected) process.exit();

await serveViewer(readProcessEnv(), { isLasting: true });
