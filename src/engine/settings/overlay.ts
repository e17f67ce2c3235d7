import { taskIdsIn } from '../../benchmarks/common/chosen-tasks.ts';
import { BadInput } from '../../core/errors.ts';
import { chooseSampling } from '../../core/sampling.ts';
import { givenIn } from '../../core/setting.ts';
import type { RunSettings } from '../../core/types/settings.ts';
import { readTemplate } from '../../datasets/files/read-prompt.ts';
import { type EvaluateInput, STORED_AS_GIVEN } from './input.ts';
import { chooseJudge, chooseModel, chooseUser } from './settings.ts';

/** The stored settings with whatever the input gives laid over them. */
export function overlay(stored: RunSettings, input: EvaluateInput): RunSettings {
  if (input.examples ?? input.shots !== undefined)
    throw new BadInput('The run has its examples stored. Leave out --examples and --shots, or name its tasks too.');
  const asked = input.prompt && { template: readTemplate(input.prompt), promptsConversations: true as const };
  const target = chooseModel({ ...input, model: input.model ?? stored.model }, {});
  return {
    ...stored,
    model: input.model ? target.model! : stored.model,
    endpoint: (input.baseUrl ?? input.endpoint) ? target.endpoint : stored.endpoint,
    judge: chooseJudge(input, stored, {}) ?? stored.judge,
    user: chooseUser(input, stored, {}) ?? stored.user,
    ...givenIn(STORED_AS_GIVEN, input),
    benchmarks: stored.benchmarks.map((benchmark) => ({
      ...benchmark,
      ...asked,
      ...(input.taskIds && { taskIds: taskIdsIn(input.taskIds) }),
      ...(input.imageMirror && { imageMirror: input.imageMirror }),
      tasks: input.limit ? Math.min(input.limit, benchmark.totalTasks) : benchmark.tasks,
      repeats: input.repeats ?? benchmark.repeats,
      sampling: chooseSampling(input, benchmark.sampling),
    })),
  };
}
