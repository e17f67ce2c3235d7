import { isCoevolution } from '../coevolution/result-types.ts';
import { isSearch } from '../harness-search/result-types.ts';
import type { RunSummary } from '../runs/result-types.ts';
import { formatCoevolution } from './coevolution-text.ts';
import { formatSearch } from './search-text.ts';
import { formatSummary } from './terminal.ts';

export function formatAnySummary(summary: RunSummary): string {
  if (isCoevolution(summary)) return formatCoevolution(summary);
  return isSearch(summary) ? formatSearch(summary) : formatSummary(summary);
}
