import { excerpt } from '../errors.ts';
import type { Fault, FaultKind } from './types.ts';

const BILLING_CODES = /insufficient_quota|credit_balance|billing_(hard_limit|not_active)|insufficient_(funds|balance)/i;
const BILLING_WORDS = /(insufficient|out of|not enough) (credits?|balance|funds)|credit balance is too low/i;
const DAILY = /per[ _-]?day|\b[RT]PD\b|daily (quota|limit)/i;
const OVERFLOW =
  /context[ _](length|size|window)|exceed_context|maximum model length|max_model_len|prompt is too long|input is too long/i;
const FILTERED = /content_filter|content_policy|invalid_prompt|moderation|was flagged/i;
const BAD_KEY = /invalid_api_key|API_KEY_INVALID|API key not valid/i;
const OTHER_TOKEN_FIELD = /max_tokens.{0,200}max_completion_tokens/i;

type Fields = Record<string, unknown>;

function fieldsOf(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : {};
}

/**
 * Sorts an error by its body as well as its status, because servers disagree on the status.
 * `body` is the parsed error in any of the usual shapes, or plain text.
 */
export function classifyError(httpStatus: number, body: unknown, retryAfterMs?: number): Fault {
  const outer: unknown = Array.isArray(body) ? body[0] : body; // Gemini wraps its error in a list
  const inner = fieldsOf(outer).error ?? outer;
  const error = fieldsOf(inner);
  const whole = (typeof inner === 'string' ? inner : JSON.stringify(inner ?? '')).slice(0, 8000);
  const said = [error.message, error.detail].find((value) => typeof value === 'string') ?? whole;
  const status = httpStatus < 300 ? embeddedStatus(error) : httpStatus;
  return {
    kind: kindOf(status, whole),
    message: `HTTP ${httpStatus}: ${excerpt(said) || 'no explanation'}`,
    retryAfterMs,
    ...(status === 429 && { source: 'account' }),
  };
}

/** The request itself is at fault, as far as the endpoint tells. */
export function isMalformed({ kind, source }: Fault): boolean {
  return kind === 'rejected' && !source;
}

/** An error under HTTP 200 carries its real status in its code. */
function embeddedStatus({ code, type }: Fields): number {
  if (Number(code) >= 400 && Number(code) < 600) return Number(code);
  if (/rate_limit/.test(JSON.stringify([code, type]))) return 429;
  return type === 'invalid_request_error' ? 400 : 500;
}

function kindOf(status: number, text: string): FaultKind {
  if (status === 402 || BILLING_CODES.test(text) || BILLING_WORDS.test(text)) return 'billing';
  if (status === 429) {
    if (/request too large/i.test(text)) return 'rejected'; // larger than the limit itself, so waiting cannot help
    return DAILY.test(text) ? 'daily-limit' : 'rate-limit';
  }
  if (status === 401 || BAD_KEY.test(text)) return 'key';
  if (OVERFLOW.test(text)) return status >= 500 ? 'shared-overflow' : 'overflow';
  if (status >= 500 || [408, 409, 425].includes(status)) return 'server';
  if (FILTERED.test(text)) return 'filtered';
  if (status === 403) return 'forbidden';
  if (status < 400 || status === 404 || status === 405) return 'not-found'; // a redirect is never followed
  return OTHER_TOKEN_FIELD.test(text) && /unsupported|not supported/i.test(text) ? 'token-field' : 'rejected';
}

const CONNECT_FAILURE =
  /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|CONNECT_TIMEOUT|CERT|_SSL_|_TLS_|UNABLE_TO_/;

export function classifyConnectionError(error: unknown): Fault {
  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const { code, message } = fieldsOf(root);
  const text = excerpt(
    [message, code].find((value): value is string => typeof value === 'string' && value !== '') ?? 'unknown',
  );
  return CONNECT_FAILURE.test(String(code))
    ? { kind: 'unreachable', message: `cannot connect (${text})` }
    : { kind: 'garbled', message: `no whole reply (${text})` };
}

/** How many tokens would still fit, if an overflow's message gives the context's size and the prompt's, as vLLM's does. */
export function roomLeft({ kind, message }: Fault): number {
  const context = /maximum context length is (\d+)/.exec(message)?.[1];
  const prompt = /(\d+) (?:tokens )?(?:in the messages|in your prompt|input tokens|from the input)/.exec(message)?.[1];
  return kind === 'overflow' && context && prompt ? Number(context) - Number(prompt) : 0;
}
