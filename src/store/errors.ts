const SQLITE = { busy: 5, locked: 6, ioError: 10, full: 13, cannotOpen: 14 };

/** PostgreSQL's classes for lost connections, deadlocks, exhausted resources and shutdowns; then the socket's own. */
const POSTGRES_CODE = /^(08|40|53|57P)|^E(CONNREFUSED|CONNRESET|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH)$/;

/** The driver gives these no code. */
const POSTGRES_MESSAGE = /^Connection terminated|is not queryable$|^timeout exceeded when trying to connect/;

/** Whether the same statement may succeed later: the disk is full, a lock is held or the database is restarting. */
export function isPassingStoreError(error: unknown): boolean {
  const { errcode, code, message } = (error ?? {}) as { errcode?: number; code?: unknown; message?: string };
  if (errcode !== undefined) return Object.values(SQLITE).includes(errcode & 0xff);
  return (typeof code === 'string' && POSTGRES_CODE.test(code)) || POSTGRES_MESSAGE.test(message ?? '');
}
