import { type Query, viewerPaths, withQuery } from '../../core/viewer-paths.ts';
import type { ActionName } from './types.ts';

/** The paths that only the live parts ask for. */
export const livePaths = {
  runs: (query: Query): string => withQuery('/api/runs', query),
  progress: (id: string): string => `${viewerPaths.run(id)}/progress`,
  action: (id: string, name: ActionName): string => `${viewerPaths.run(id)}/${name}`,
};
