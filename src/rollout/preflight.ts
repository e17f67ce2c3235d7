import { BadInput, unknownName } from '../errors.ts';
import type { Fault, Reply, Sampling } from '../models/types.ts';
import { hasResults } from '../runs/settings.ts';
import type { Adaptations } from '../runs/types.ts';
import type { Caller } from './caller.ts';
import { checkEndpoint, requireSameModel } from './health.ts';
import type { Lane } from './lane.ts';
import { outage, PROBE_TOKENS, probeRequest, sendProbe } from './probe.ts';
import { CAP_IGNORED, exceedsCap } from './reply-warnings.ts';
import { Interruption } from './round-end.ts';

const LEAST_ADAPTED_TOKENS = 256;
const CAP_REFUSED = /max_(completion_|new_)?tokens/i;

/** Finds a wrong key, URL, model or parameter before any task is sent. A run under way only checks who answers. */
export async function preflight(caller: Caller, { slots }: Lane, acceptModelChange: boolean): Promise<void> {
  const { store, run, target, client, governor } = caller.options;
  governor.forgetLongHold();
  if (hasResults(run) && target.preflight) return checkEndpoint(caller, acceptModelChange);

  const adaptations: Adaptations = {};
  const isLocal = target.endpoint === null;
  const followsAnotherPart = run.parent !== null && target.preflight !== null;
  const negotiateAll = async (): Promise<Reply> => {
    let reply: Reply | undefined;
    for (const sampling of target.samplings) reply = await negotiate(caller, sampling, adaptations);
    return reply!;
  };
  // Side by side, to save a round trip. The check of the cap only ever warns, so its own faults are left to the other.
  const [negotiated, capChecked] = await Promise.allSettled([
    slots(negotiateAll),
    isLocal || followsAnotherPart || slots(() => checkCap(caller, adaptations)),
  ]);
  if (negotiated.status === 'rejected') {
    const error: unknown = negotiated.reason;
    const wrongKey = error instanceof Interruption && error.end.kind === 'pause' && error.end.cause === 'key';
    throw wrongKey && !target.preflight ? new BadInput(error.message) : error;
  }
  if (capChecked.status === 'fulfilled' && !capChecked.value) await checkCap(caller, adaptations);
  if (followsAnotherPart) await requireSameModel(caller, negotiated.value.served, acceptModelChange);
  const listed = await client.listModels();
  await store.runs.setPreflight(run.id, target.role, {
    baseUrl: isLocal ? null : client.endpoint.baseUrl,
    served: negotiated.value.served,
    earlier: target.preflight?.earlier,
    root: listed.find(({ id }) => id === target.model)?.root ?? null,
    adaptations,
  });
}

/** Sends the run's real parameters, giving way on those that the user did not choose. */
async function negotiate(caller: Caller, sampling: Sampling, adaptations: Adaptations): Promise<Reply> {
  const { store, run, target } = caller.options;
  const { chosen, role } = target;
  for (;;) {
    const request = probeRequest(target, sampling, adaptations);
    const { reply, fault } = await sendProbe(caller, request);
    const sendsStop = request.prompt.api === 'chat' && request.prompt.stop !== undefined;
    if (sendsStop && reply?.reasoning) adaptations.omitStop = true;
    if (reply) return reply;
    const { maxTokens, temperature } = request.sampling;
    const rejects = (parameter: RegExp): boolean => fault.kind === 'rejected' && parameter.test(fault.message);

    if (fault.kind === 'token-field' && !adaptations.tokenField) {
      adaptations.tokenField = 'max_completion_tokens';
    } else if (sendsStop && rejects(/\bstop\b/i)) {
      adaptations.omitStop = true;
    } else if (rejects(/temperature/i) && temperature !== undefined && !chosen.includes('temperature')) {
      adaptations.omitTemperature = true;
      await store.notes.warn(
        run.id,
        `temperature/${role}`,
        `The ${role} refuses temperature ${temperature}, so it samples at its own default.`,
      );
    } else if (
      (fault.kind === 'overflow' || rejects(CAP_REFUSED)) &&
      !chosen.includes('maxTokens') &&
      maxTokens > LEAST_ADAPTED_TOKENS
    ) {
      adaptations.maxTokens = maxTokens / 2;
      await store.notes.warn(
        run.id,
        `cap-lowered/${role}`,
        `The default token cap is too large for this ${role}, so it is ${maxTokens / 2}.`,
      );
    } else {
      throw await explain(caller, fault);
    }
  }
}

async function explain(caller: Caller, fault: Fault): Promise<Error> {
  const { target, client } = caller.options;
  const { model, endpoint, api } = target;
  const where = endpoint ? client.endpoint.baseUrl : model;
  switch (fault.kind) {
    case 'unreachable':
    case 'garbled':
      if (!endpoint || target.preflight) return outage(caller, fault);
      return new BadInput(
        `${where}: ${fault.message}. Check the URL, and that an OpenAI-compatible server runs there.`,
      );
    case 'not-found':
    case 'rejected':
    case 'token-field':
    case 'filtered': {
      const names = (await client.listModels()).map(({ id }) => id);
      if (names.length > 0 && !names.includes(model) && (fault.kind === 'not-found' || fault.message.includes(model))) {
        return new BadInput(`${unknownName('model', model, names)} ${where} said: ${fault.message}`);
      }
      const advice =
        fault.kind === 'not-found'
          ? `Check the model's name, and that the URL (which usually ends in /v1) has the ${api} API.`
          : target.toolFormat === 'native' && /tool/i.test(fault.message)
            ? 'Turn on function calling in the server. Only --agent python can do without, with --tool-format fenced.'
            : 'Change or drop the setting that it names.';
      return new BadInput(`${where} refused a test request (${fault.message}). ${advice}`);
    }
    case 'overflow':
      return new BadInput(`${where} has no room for the token cap (${fault.message}). Give a smaller --max-tokens.`);
    default:
      return outage(caller, fault);
  }
}

/** An HTTP 200 does not prove that the cap was obeyed. False if there was no reply to check. */
async function checkCap(caller: Caller, adaptations: Adaptations): Promise<boolean> {
  const { store, run, target } = caller.options;
  const capped = { ...adaptations, maxTokens: PROBE_TOKENS };
  const request = probeRequest(target, target.samplings[0]!, capped, 'Count from 1 to 40: 1, 2, 3, 4,');
  const { reply } = await sendProbe(caller, request);
  if (reply && exceedsCap(reply, request.sampling.maxTokens))
    await store.notes.warn(run.id, 'cap-ignored', CAP_IGNORED);
  return reply !== undefined;
}
