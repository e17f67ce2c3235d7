import { listedTools } from '../../agents/token-episode.ts';
import { messagesInTokens } from '../../agents/token-prompt.ts';
import type { Message } from '../../core/types/model.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import type { Task } from '../../core/types/task.ts';
import { environmentOf } from '../../environments/registry.ts';
import type { Store } from '../../store/store.ts';
import type { Training } from './stored.ts';

/** Makes the function that gives a training task's first prompt. A trajectory that is a conversation keeps its own. */
export function firstPrompts(
  store: Store,
  { reward, sets: { training: benchmark } }: Training,
  settings: RunSettings,
): (task: Task) => Promise<Message[]> {
  const environment = benchmark.environment && environmentOf(store, benchmark);
  return async (task) => {
    if (!reward && task.messages) return task.messages;
    const tools = environment && listedTools(benchmark, task, await environment.tools(task));
    return messagesInTokens(settings, { benchmark, task, turns: [], tools });
  };
}
