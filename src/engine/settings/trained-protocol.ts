// A checkpoint says how it was asked in training, so that an evaluation asks it in the same way.
import { existsSync } from 'node:fs';
import { rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { chatFormat } from '../../core/chat-format.ts';
import { readYaml } from '../../core/config-files.ts';
import { SAMPLING } from '../../core/sampling.ts';
import { longText, name } from '../../core/schema.ts';
import type { ChatFormat, RunSettings } from '../../core/types/settings.ts';
import { SCORER_SETTINGS } from '../../scorers/request.ts';
import { PYTHON_TOOL } from './input.ts';

export const PROTOCOL_FILE = 'protocol.json';

const { maxToolCalls, toolTimeout, toolMemoryMb } = PYTHON_TOOL;

/** The scorers that these flags describe in full. The others need a file or a judge. */
const SCORED_BY_FLAGS = ['math', 'exact', 'contains', 'regex', 'label', 'f1', 'choice'] as const;
const { pattern, labels } = SCORER_SETTINGS;
const scoring = z.object({
  scorer: z.array(z.enum(SCORED_BY_FLAGS)),
  pattern: pattern.optional(),
  labels: labels.optional(),
});

const message = z.looseObject({ role: z.enum(['system', 'user', 'assistant', 'tool']), content: z.string() });
const example = z.object({ key: z.string(), messages: z.array(message) });

const protocol = z.object({
  runId: name,
  format: chatFormat,
  systemPrompt: longText.nullable(),
  maxTokens: SAMPLING.maxTokens,
  stop: SAMPLING.stop.optional(),
  tool: z.object({ instruction: longText, maxToolCalls, toolTimeout, toolMemoryMb }).nullable(),
  /** How its held-out tasks were put, unless they were a suite. */
  tasks: z
    .object({
      name: z.string(),
      dataset: name,
      temperature: SAMPLING.temperature.optional(),
      prompt: longText,
      isGivenPrompt: z.literal(true).optional(),
      scorer: name,
      scoring: scoring.optional(),
      fewShot: z.object({ count: z.number(), examples: z.array(example) }).optional(),
      kind: z.enum(['environment', 'calls']).optional(),
    })
    .nullable(),
});

export type Protocol = z.infer<typeof protocol>;

/** `settings` are those of the run's held-out evaluation. */
export async function saveProtocol(
  checkpoint: string,
  { id, settings: { systemPrompt, tool, benchmarks } }: { id: string; settings: RunSettings },
  format: ChatFormat,
): Promise<void> {
  const { name: tasksName, dataset, scorer, scorerOptions, template, promptsConversations, sampling } = benchmarks[0]!;
  const { fewShot, environment, expectsCalls } = benchmarks[0]!;
  const flags = scoring.safeParse({ ...scorerOptions, scorer: [scorer] }).data;
  const saved = {
    runId: id,
    format,
    systemPrompt,
    maxTokens: sampling.maxTokens,
    stop: sampling.stop,
    tool: tool && {
      instruction: tool.instruction,
      maxToolCalls: tool.maxCalls,
      toolTimeout: `${tool.limits.timeoutMs}ms`,
      toolMemoryMb: tool.limits.memoryMb,
    },
    tasks:
      benchmarks.length === 1
        ? {
            name: tasksName,
            dataset,
            temperature: sampling.temperature,
            prompt: template,
            isGivenPrompt: promptsConversations,
            scorer,
            scoring: flags,
            fewShot,
            kind: environment ? 'environment' : expectsCalls && 'calls',
          }
        : null,
  };
  const file = join(checkpoint, PROTOCOL_FILE);
  await writeFile(`${file}.partial`, `${JSON.stringify(saved, null, 2)}\n`);
  await rename(`${file}.partial`, file);
}

export function readProtocol(checkpoint: string): Protocol | undefined {
  const file = join(checkpoint, PROTOCOL_FILE);
  return existsSync(file) ? readYaml(file, protocol) : undefined;
}
