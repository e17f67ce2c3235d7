// Whoever can read this file of the home may use its viewer. Deleting the file signs everyone out.
import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { existsSync, linkSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BadInput } from '../core/errors.ts';

/** Long enough for a browser to start. */
const TICKET_LASTS_MS = 60_000;

/** A link is made at once and never replaces a file, so processes that start together agree on one secret. */
function createSecret(file: string): void {
  const draft = `${file}.${process.pid}`;
  writeFileSync(draft, `${randomBytes(24).toString('hex')}\n`, { mode: 0o600 });
  try {
    linkSync(draft, file);
  } catch (error) {
    if (!existsSync(file)) throw error;
  } finally {
    rmSync(draft);
  }
}

export function viewerSecret(home: string): string {
  const file = join(home, 'viewer.secret');
  if (!existsSync(file)) createSecret(file);
  const secret = readFileSync(file, 'utf8').trim();
  if (secret.length < 32) throw new BadInput(`The secret in ${file} is too short. Delete the file to get a new one.`);
  return secret;
}

/** Shows that the secret is known, for one purpose, without giving it away. */
export function sign(secret: string, purpose: 'cookie' | 'ticket' | 'question' | 'answer', text = ''): string {
  return createHmac('sha256', secret).update(`${purpose} ${text}`).digest('hex');
}

export function isSame(given: string | undefined, expected: string): boolean {
  return timingSafeEqual(hash('sha256', given ?? '', 'buffer'), hash('sha256', expected, 'buffer'));
}

/** Stands for the secret in a browser's arguments, which other users can list. The viewer takes it once. */
export function ticketFor(secret: string, expiresAt = Date.now() + TICKET_LASTS_MS): string {
  return `${expiresAt}.${sign(secret, 'ticket', String(expiresAt))}`;
}

export function isValidTicket(secret: string, ticket: string): boolean {
  const expiresAt = Number(ticket.split('.')[0]);
  return Date.now() < expiresAt && isSame(ticket, ticketFor(secret, expiresAt));
}
