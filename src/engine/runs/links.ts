import { BadInput } from '../../core/errors.ts';
import type { ProcessEnv } from '../../core/process-env.ts';
import type { RunDisplay } from '../../core/types/display.ts';
import { viewerUrl } from '../../core/viewer-address.ts';
import { viewerPaths } from '../../core/viewer-paths.ts';
import type { Run } from '../../store/runs.ts';

/** A mistyped AGENT0_VIEWER_URL must not stop a run or an alert. The viewer itself reports it. */
export function viewerLink(env: ProcessEnv, path: string): string | undefined {
  try {
    return viewerUrl(env) + path;
  } catch (error) {
    if (error instanceof BadInput) return undefined;
    throw error;
  }
}

export function linksOf({ id, limits }: Run, env: ProcessEnv): Omit<RunDisplay, 'settings'> {
  const { baseline, baselineFile } = limits;
  return {
    viewer: viewerLink(env, viewerPaths.run(id)),
    comparison: baseline && !baselineFile ? viewerLink(env, viewerPaths.compare([baseline, id])) : undefined,
  };
}
