import type { BenchmarkSettings, RunSettings } from '../runs/settings-types.ts';
import { directAgent } from './direct.ts';
import { fencedAgent } from './fenced.ts';
import { nativeAgent } from './native.ts';
import type { Agent } from './types.ts';

export function agentFor(settings: RunSettings, benchmark: BenchmarkSettings): Agent {
  const { tool } = settings;
  if (!tool) return directAgent(settings, benchmark);
  return (tool.format === 'native' ? nativeAgent : fencedAgent)(settings, benchmark, tool);
}
