import type { Environment } from '../config/environment.ts';
import { openSandbox } from './open.ts';
import type { Sandbox } from './types.ts';

/** A worker's sandbox. It follows AGENT0_SANDBOX_URLS, so that a paused run can be mended without a restart. */
export class CurrentSandbox {
  private readonly opened = new Map<string, Sandbox>();

  get(environment: Environment): Sandbox {
    const key = String(environment.AGENT0_SANDBOX_URLS ?? '');
    if (!this.opened.has(key)) this.opened.set(key, openSandbox(environment));
    return this.opened.get(key)!;
  }

  async close(): Promise<void> {
    await Promise.all([...this.opened.values()].map((sandbox) => sandbox.close()));
  }
}
