import { looksCut } from '../models/tokens.ts';
import type { ModelRequest, Reply } from '../models/types.ts';

export const CAP_IGNORED =
  'The endpoint ignores the token cap, so only its timeout bounds a reply, and a budget may be overrun. ' +
  'Try the other tokenField in configs/endpoints.yaml.';

/** Servers differ by a token or two in what they count, and an estimate may be off by far more. */
export function exceedsCap({ usage }: Reply, maxTokens: number): boolean {
  return usage.completionTokens > (usage.estimated ? 2 * maxTokens : maxTokens + 2);
}

/** What a reply shows to be amiss although the call succeeded, by topic. */
export function warningsFor({ prompt, sampling }: ModelRequest, reply: Reply): [topic: string, message: string][] {
  const { estimated, promptTokens } = reply.usage;
  const warnings: [string, string][] = [];
  if (exceedsCap(reply, sampling.maxTokens)) warnings.push(['cap-ignored', CAP_IGNORED]);
  if (estimated)
    warnings.push(['no-usage', 'The endpoint reports no usage, so tokens and cost are estimated from the text.']);
  if (!estimated && looksCut(prompt, promptTokens)) {
    warnings.push([
      'prompt-cut',
      "The endpoint counted far fewer prompt tokens than were sent, so it may be cutting prompts. Raise the server's context length.",
    ]);
  }
  return warnings;
}
