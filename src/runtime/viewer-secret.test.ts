import { expect, it } from 'vitest';
import { isValidTicket, ticketFor } from './viewer-secret.ts';

const SECRET = 'a'.repeat(48);

it("takes only its own secret's tickets, until they expire", () => {
  const ticket = ticketFor(SECRET);
  const prolonged = ticket.replace(/^\d+/, (time) => String(Number(time) + 1));
  const others = [prolonged, `0${ticket}`, ticketFor('b'.repeat(48)), ticketFor(SECRET, Date.now() - 1), '', SECRET];
  expect([ticket.includes(SECRET), isValidTicket(SECRET, ticket)]).toEqual([false, true]);
  expect(others.filter((other) => isValidTicket(SECRET, other))).toEqual([]);
});
