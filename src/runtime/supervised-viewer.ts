import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { log, openLog } from '../core/logs.ts';
import { programPath } from './build.ts';

/** The viewer has a process of its own, so that a slow page stalls nothing else. Runs never depend on it. */
export class SupervisedViewer {
  private child: ChildProcess | undefined;
  private stopping = false;
  private readonly home: string;

  constructor(home: string) {
    this.home = home;
    void this.keep();
  }

  async stop(): Promise<void> {
    this.stopping = true;
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit');
  }

  private async runOnce(): Promise<void> {
    const output = openLog(this.home, 'viewer');
    this.child = fork(programPath('viewer'), { stdio: ['ignore', output, output, 'ipc'] });
    closeSync(output);
    await once(this.child, 'exit');
  }

  private async keep(): Promise<void> {
    for (let quickDeaths = 0; !this.stopping; await sleep(Math.min(100 * 2 ** quickDeaths, 30_000))) {
      const started = Date.now();
      await this.runOnce().catch((error: unknown) => log('error', 'Could not start the viewer', { error }));
      quickDeaths = Date.now() - started < 10_000 ? quickDeaths + 1 : 0;
      if (!this.stopping) log('warn', 'Starting the viewer again');
    }
  }
}
