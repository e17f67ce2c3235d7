import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../core/process-env.ts';

const LOOK_EVERY_MS = 2000;

export function programPath(name: 'supervisor' | 'worker' | 'server' | 'viewer', root = PACKAGE_ROOT): string {
  return join(root, 'dist/programs', `${name}.js`);
}

/** The hash of the code that is now on disk. There is none in the middle of a build. */
export function installedBuild(): string | undefined {
  try {
    return readFileSync(join(PACKAGE_ROOT, 'dist/build-id'), 'utf8') || undefined;
  } catch {
    return undefined;
  }
}

/** Calls back once for each new build on disk. It waits for a second look, so that the installer can finish. */
export function watchForUpgrades(running: string | undefined, onUpgrade: () => void): void {
  let [seen, handled] = [running, running];
  setInterval(() => {
    const build = installedBuild();
    if (build && build === seen && build !== handled) {
      handled = build;
      if (build !== running) onUpgrade();
    }
    seen = build;
  }, LOOK_EVERY_MS).unref();
}
