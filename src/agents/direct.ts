import type { Task } from '../benchmarks/types.ts';
import type { Message, ModelRequest, Prompt } from '../models/types.ts';
import type { BenchmarkSettings, RunSettings } from '../runs/settings-types.ts';

type AskedTask = Pick<Task, 'question'> & Partial<Pick<Task, 'metadata'>>;

/** In one pass, so that braces in a task stay text. So does a placeholder that has no value. */
function fillTemplate({ template, choiceTemplate, examples }: BenchmarkSettings, task: AskedTask): string {
  const { options, subject, form } = task.metadata ?? {};
  const values: Record<string, string | undefined> = {
    question: task.question,
    subject,
    form,
    examples: examples && (examples[subject ?? ''] ?? ''),
  };
  const chosen = options && choiceTemplate ? choiceTemplate : template;
  return chosen.replace(
    /\{(question|subject|form|examples)\}/g,
    (placeholder, name: string) => values[name] ?? placeholder,
  );
}

export function renderPrompt(
  { api, systemPrompt }: RunSettings,
  benchmark: BenchmarkSettings,
  task: AskedTask,
): Prompt {
  const system: Message[] = systemPrompt ? [{ role: 'system', content: systemPrompt }] : [];
  const messages: Message[] = [
    ...system,
    ...(benchmark.shots ?? []),
    { role: 'user', content: fillTemplate(benchmark, task) },
  ];
  if (api === 'chat') return { api, messages };
  return { api, text: messages.map(({ content }) => content).join('\n\n'), stop: benchmark.stop };
}

/** The direct agent's whole episode: one request. Repeats are separate requests, since some servers ignore `n`. */
export function directRequest(
  settings: RunSettings,
  benchmark: BenchmarkSettings,
  task: AskedTask,
  repeat: number,
): ModelRequest {
  const { seed } = benchmark.sampling;
  return {
    model: settings.model,
    prompt: renderPrompt(settings, benchmark, task),
    sampling: {
      ...benchmark.sampling,
      seed: seed === undefined ? undefined : seed + repeat, // one seed for all repeats would give one reply
    },
  };
}
