import type { Task } from '../benchmarks/types.ts';
import type { Message, ModelRequest, Prompt } from '../models/types.ts';
import type { BenchmarkSettings, RunSettings } from '../runs/settings-types.ts';
import type { Adaptations } from '../runs/types.ts';

export function renderPrompt(
  { api, systemPrompt }: RunSettings,
  benchmark: BenchmarkSettings,
  question: string,
): Prompt {
  const text = benchmark.template.replace('{question}', () => question); // a function, so that "$&" stays text
  if (api === 'completions')
    return { api, text: systemPrompt ? `${systemPrompt}\n\n${text}` : text, stop: benchmark.stop };
  const system: Message[] = systemPrompt ? [{ role: 'system', content: systemPrompt }] : [];
  return { api, messages: [...system, { role: 'user', content: text }] };
}

/** The direct agent's whole episode: one request. Repeats are separate requests, since some servers ignore `n`. */
export function directRequest(
  settings: RunSettings,
  benchmark: BenchmarkSettings,
  adaptations: Adaptations,
  task: Pick<Task, 'question'>,
  repeat: number,
): ModelRequest {
  const { maxTokens, temperature, seed } = benchmark.sampling;
  return {
    model: settings.model,
    prompt: renderPrompt(settings, benchmark, task.question),
    tokenField: adaptations.tokenField,
    sampling: {
      ...benchmark.sampling,
      maxTokens: Math.min(maxTokens, adaptations.maxTokens ?? Infinity),
      temperature: adaptations.omitTemperature ? undefined : temperature,
      seed: seed === undefined ? undefined : seed + repeat, // one seed for all repeats would give one reply
    },
  };
}
