// Linux lists every TCP socket with its user, so a server on loopback can tell who has connected.
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { type AddressInfo, createServer, type Server, type Socket } from 'node:net';
import { endianness } from 'node:os';

export const LOOPBACK = '127.0.0.1';

/** The kernel's socket table is read in pieces, so one reading can miss a row. */
const READINGS = 3;

/** Writes an address as /proc/net/tcp does: in words of four bytes, each in the machine's byte order. */
function spelled(bytes: number[], port: number): string {
  const address = Buffer.from(bytes);
  if (endianness() === 'LE') address.swap32();
  return `${address.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}

/** The user of the open socket that has these two ends. */
export function userIn(table: string, local: string, remote: string): number | undefined {
  const rows = table.matchAll(new RegExp(`: ${local} ${remote} (?:\\S+ +){4}(\\d+) +\\S+ +(\\d+)`, 'g'));
  // A socket that its process has closed has no inode, and may be listed as root's.
  const open = [...rows].find(([, , inode]) => inode !== '0');
  return open && Number(open[1]);
}

async function userOf(from: string, fromPort: number, to: string, toPort: number): Promise<number | undefined> {
  const prefixes = { tcp: [], tcp6: [...Array<number>(10).fill(0), 255, 255] };
  for (let reading = 0; reading < READINGS; reading++) {
    for (const [name, prefix] of Object.entries(prefixes)) {
      const end = (address: string, port: number): string =>
        spelled([...prefix, ...address.split('.').map(Number)], port);
      const table = await readFile(`/proc/self/net/${name}`, 'latin1').catch(() => '');
      const user = userIn(table, end(from, fromPort), end(to, toPort));
      if (user !== undefined) return user;
    }
  }
  return undefined;
}

/** Root is let in because it can read the keys anyway, and WSL forwards ports as root. */
async function isOwners({ remoteAddress, remotePort, localPort }: Socket): Promise<boolean> {
  if (!remoteAddress || !remotePort || !localPort) return false;
  const user = await userOf(remoteAddress, remotePort, LOOPBACK, localPort);
  return user === 0 || user === process.geteuid!();
}

let knowsUsers: Promise<boolean> | undefined;

/** Whether this system says who has connected. It does if it lists a socket of our own as ours. */
export function canTellUsers(): Promise<boolean> {
  return (knowsUsers ??= (async () => {
    const own = createServer().listen(0, LOOPBACK);
    await once(own, 'listening');
    const user = await userOf(LOOPBACK, (own.address() as AddressInfo).port, '0.0.0.0', 0);
    own.close();
    return user === process.geteuid!();
  })());
}

const NOT_THE_OWNER =
  'HTTP/1.1 403 Forbidden\r\ncontent-type: text/plain\r\nconnection: close\r\n\r\n' +
  'Refused: only the user who started agent0 may use its server.\n';

export function refuseBrowser(socket: Socket): void {
  socket.resume().end(NOT_THE_OWNER);
  setTimeout(() => socket.destroy(), 1000);
}

/** Accepts only the owner's connections, paused and unread. Where users cannot be told apart, it accepts all. */
export function createOwnersServer(
  accept: (socket: Socket) => void,
  refuse = (socket: Socket): unknown => socket.destroy(),
): Server {
  const admit = async (socket: Socket): Promise<void> => {
    socket.on('error', () => {});
    if (!(await canTellUsers()) || (await isOwners(socket))) accept(socket);
    else refuse(socket);
  };
  return createServer({ pauseOnConnect: true, noDelay: true }, (socket) => {
    admit(socket).catch(() => socket.destroy());
  });
}
