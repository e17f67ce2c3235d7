import type { PreflightReport, PreflightRequest } from '../../core/types/training.ts';
import { findVllm, needsVllm } from './find-vllm.ts';
import { gibibytes, sizesOf } from './memory.ts';
import { shapeOf } from './model-shape.ts';
import { policyIn } from './policy.ts';
import { diskBytes, memoryBytes } from './preflight.ts';

/**
 * In the store: a call's own rows with their indexes, a token's text in its turn and its reply, a written token's id with
 * its log-probability, and a prompt's id. docs/measurements.md holds these against real stores.
 */
const BYTES = { call: 850, text: 8, kept: 27, prompt: 6 };

export interface TrainingPlan extends Omit<PreflightRequest, 'folder' | 'base'> {
  /** Null for a model that the run builds. */
  base: string | null;
  calls: number;
  writtenTokens: number;
  /** Those of the written tokens that are trained on, whose ids and log-probabilities are kept. */
  trainedTokens: number;
  /** The prompts of those, whose ids are kept too. */
  trainedPromptTokens: number;
}

export interface TrainingEstimate {
  sampler: PreflightReport['sampler'];
  /** These three are null if the model's config is not at hand. */
  memoryBytesPerGpu: number | null;
  memoryBytesOnCpu: number | null;
  diskBytes: number | null;
  storeBytes: number;
}

function samplerOf({ sampler }: TrainingPlan): [PreflightReport['sampler'], string] {
  if (needsVllm(sampler)) {
    return ['vllm-colocated', findVllm() ? '' : ' A worker without `vllm` on PATH, as here, refuses this recipe.'];
  }
  if (sampler.kind !== 'auto') return [sampler.kind, ''];
  return findVllm()
    ? ['vllm-colocated', ' Without a CUDA GPU it is builtin.']
    : ['builtin', ' With a CUDA GPU and `vllm` on PATH it is vllm-colocated, which is much faster.'];
}

/** What a dry run says of training. It needs neither PyTorch nor the network. */
export function estimateTraining(plan: TrainingPlan): { json: TrainingEstimate; lines: string[] } {
  const [sampler, note] = samplerOf(plan);
  const storeBytes =
    plan.calls * BYTES.call +
    plan.writtenTokens * BYTES.text +
    plan.trainedTokens * BYTES.kept +
    plan.trainedPromptTokens * BYTES.prompt;
  const lastLines = [`Store: about ${gibibytes(storeBytes)}.`, `Sampler: ${sampler}.${note}`];
  const shape = plan.base === null ? undefined : shapeOf(policyIn(plan.base).base, plan.lora);
  if (!shape) {
    return {
      json: { sampler, memoryBytesPerGpu: null, memoryBytesOnCpu: null, diskBytes: null, storeBytes },
      lines: ['Memory and disk: not known yet for this model. The run checks both before it samples.', ...lastLines],
    };
  }
  const [onGpu, onCpu] = [sizesOf(shape, plan, 'bfloat16'), sizesOf(shape, plan, 'float32')];
  const json = {
    sampler,
    memoryBytesPerGpu: memoryBytes(plan, onGpu, 'cuda', sampler),
    memoryBytesOnCpu: memoryBytes(plan, onCpu, 'cpu', 'builtin'),
    diskBytes: diskBytes(plan, needsVllm(plan.sampler) ? onGpu : onCpu),
    storeBytes,
  };
  const cards = plan.processes > 1 ? `each of ${plan.processes} GPUs` : 'one GPU';
  const orCpu = needsVllm(plan.sampler) ? '' : `, or ${gibibytes(json.memoryBytesOnCpu)} on a CPU`;
  const memory = `Memory: about ${gibibytes(json.memoryBytesPerGpu)} on ${cards}${orCpu}.`;
  return { json, lines: [memory, `Disk: at most ${gibibytes(json.diskBytes)} of checkpoints.`, ...lastLines] };
}
