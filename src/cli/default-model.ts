import { resolveEndpoint } from '../config/endpoints.ts';
import type { EvaluateInput } from '../config/evaluate-input.ts';
import { BadInput } from '../errors.ts';
import { chooseModel } from '../runs/settings.ts';
import type { Installation } from './installation.ts';

/** An endpoint that serves one model needs no --model. */
export async function withModel({ environment }: Installation, input: EvaluateInput): Promise<EvaluateInput> {
  const { model, endpoint } = chooseModel(input, environment);
  if (model || !endpoint) return input;
  const { ModelClient } = await import('../models/client.ts');
  const resolved = resolveEndpoint(endpoint, environment);
  const names = (await new ModelClient(resolved).listModels()).map(({ id }) => id);
  if (names.length === 1) return { ...input, model: names[0] };
  const served =
    names.length === 0
      ? 'does not answer with a list of models; check that it is up'
      : `serves ${names.slice(0, 10).join(', ')}`;
  throw new BadInput(`Name the model with --model or AGENT0_EVAL_MODEL. ${resolved.baseUrl} ${served}.`);
}
