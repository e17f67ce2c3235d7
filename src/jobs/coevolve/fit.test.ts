import { expect, test } from 'vitest';
import { estimateTraining } from '../../models/training/estimate.ts';
import { shapeOf } from '../../models/training/model-shape.ts';
import { judgeNeeds } from '../../models/training/preflight.ts';
import { readRecipe } from './recipe.ts';
import { trainingLoadOf } from './workload.ts';

// A card's stated gigabytes are taken as decimal, which is the smaller reading.
test.each([
  ['small', 1, 24e9],
  ['paper', 8, 80e9],
  ['paper-8b', 8, 80e9],
])('%s fits %i cards of %i bytes, and its dry run says what the preflight does', (config, cards, bytes) => {
  const recipe = readRecipe(config, {});
  const request = { ...trainingLoadOf(recipe), base: recipe.model, folder: 'runs' };
  const machine = {
    device: 'cuda',
    dtype: 'bfloat16',
    freeBytes: Array(cards).fill(bytes - 1e9),
    totalBytes: Array(cards).fill(bytes),
  };
  const measured = { ...machine, contextLength: 32_768, shape: shapeOf(recipe.model, request.lora) };
  const { memory } = judgeNeeds(request, measured, 'vllm-colocated', Infinity);
  const { json } = estimateTraining({
    ...request,
    calls: 0,
    writtenTokens: 0,
    trainedTokens: 0,
    trainedPromptTokens: 0,
  });
  expect(json.memoryBytesPerGpu).toBe(memory.neededBytes);
});

test('a dry run names the sampler, and says when it cannot know the memory', () => {
  const plan = {
    ...trainingLoadOf(readRecipe('paper', {})),
    calls: 1e6,
    writtenTokens: 1e9,
    trainedTokens: 1e8,
    trainedPromptTokens: 1e8,
  };
  const { json, lines } = estimateTraining({ ...plan, base: 'some/model' });
  expect(json).toMatchObject({ sampler: 'vllm-colocated', memoryBytesPerGpu: null, storeBytes: 12.15e9 });
  expect(lines[0]).toMatch(/not known yet/);
});
