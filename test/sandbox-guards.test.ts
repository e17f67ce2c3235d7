// Every program here aims only at what its test sets up, and would do no harm if its guard failed.
import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { isAlive } from './support/installation.ts';
import { descendantsOf } from './support/processes.ts';
import { isRoot, startOwner } from './support/sandbox-owner.ts';
import { scratch } from './support/scratch.ts';

const MARKER = 'marker-5c1e9a';

/** Python that prints what each expression gives, or the name of what it raises. */
const attempts = (...expressions: string[]) =>
  `import ctypes, os, resource, socket\n${expressions
    .map((expression) => `try: print(${expression})\nexcept Exception as error: print(type(error).__name__)`)
    .join('\n')}`;

const sleepingChildren = (count: number, work = 'pass') => `import os, time
for _ in range(${count}):
    if os.fork() == 0:
        ${work}
        time.sleep(20)
        os._exit(0)
`;

for (const user of ['root', 'an ordinary user'] as const) {
  describe.skipIf(process.platform !== 'linux' || (user === 'root' && !isRoot))(`a sandbox owned by ${user}`, () => {
    let owner: Awaited<ReturnType<typeof startOwner>>;
    let interpreter: number[]; // bubblewrap, then Python
    const lines = async (code: string) => (await owner.run(code)).stdout.trim().split('\n');
    const restart = async () => {
      expect(await owner.run('6 * 7')).toMatchObject({ stdout: '42\n' });
      interpreter = descendantsOf(owner.pid);
    };

    beforeAll(async () => {
      owner = await startOwner(user, { MARKER });
      await restart();
    });
    afterAll(() => owner.stop());

    // The same interpreter still serves, and nothing else is left.
    async function expectHealthy() {
      expect(await owner.run('6 * 7')).toEqual({ status: 'ok', stdout: '42\n', stderr: '', limit: null });
      expect(descendantsOf(owner.pid)).toEqual(interpreter);
    }
    afterEach(expectHealthy);

    it('runs programs as a user other than root, with no capabilities', async () => {
      expect(owner.uid === 0).toBe(user === 'root');
      expect(readFileSync(`/proc/${interpreter[1]}/status`, 'utf8')).toMatch(/^Uid:(\t[1-9]\d*){4}$/m);
      const { stdout } = await owner.run('open("/proc/self/status").read()');
      for (const line of [/^CapPrm:\s+0+$/m, /^CapEff:\s+0+$/m, /^NoNewPrivs:\s+1$/m]) expect(stdout).toMatch(line);
    });

    it('hides a file, and lets nothing be written outside the scratch folder', async () => {
      const files = scratch();
      const marker = files.write('marker.txt', MARKER);
      chmodSync(files.folder, 0o777);
      const written = join(files.folder, 'written.txt');
      expect(await lines(attempts(`open("${marker}").read()`, `open("${written}", "w")`))).toEqual([
        'FileNotFoundError',
        'FileNotFoundError',
      ]);
      expect(existsSync(written)).toBe(false);
      const writable = `import os
[line.split()[1] for line in open("/proc/mounts") if line.split()[3].startswith("rw") and os.path.isdir(line.split()[1])]`;
      expect(await lines(writable)).toEqual(["['/tmp']"]);
    });

    it("hides the owner's variables and processes", async () => {
      const { stdout } = await owner.run(attempts('dict(os.environ)', 'open("/proc/self/environ").read()'));
      expect(stdout).toMatch(/'HOME': '\/tmp'.*\n.*HOME=\/tmp/);
      expect(stdout).not.toContain(MARKER);
      expect(await lines('import os\nsum(name.isdigit() for name in os.listdir("/proc"))')).toEqual(['2']);
    });

    it('reaches neither a loopback server nor an abstract socket', async () => {
      const connections: unknown[] = [];
      const name = `agent0-test-${owner.pid}`;
      const servers = [{ host: '127.0.0.1', port: 0 }, { path: `\0${name}` }].map((address) =>
        createServer((socket) => connections.push(socket.destroy())).listen(address),
      );
      onTestFinished(() => servers.forEach((server) => server.close()));
      await Promise.all(servers.map((server) => once(server, 'listening')));
      const { port } = servers[0]!.address() as AddressInfo;
      const code = attempts(
        `socket.create_connection(("127.0.0.1", ${port}), 2)`,
        `socket.socket(socket.AF_UNIX).connect("\\0${name}")`,
      );
      expect(await lines(code)).toEqual(['PermissionError', 'ConnectionRefusedError']);
      expect(connections).toEqual([]);
    });

    it('ends a loop that ignores signals, and keeps what it printed', async () => {
      const code = `import signal, time
for number in (signal.SIGTERM, signal.SIGINT, signal.SIGALRM): signal.signal(number, signal.SIG_IGN)
print("begun")
end = time.time() + 20
while time.time() < end: pass`;
      expect(await owner.run(code, { timeoutMs: 500 })).toEqual({
        status: 'timeout',
        stdout: 'begun\n',
        stderr: '',
        limit: 'time',
      });
    });

    it('refuses a huge allocation, and allows one within the limit', async () => {
      const limits = { memoryMb: 64 };
      const hit = { status: 'memory', limit: 'memory' };
      expect(await owner.run('len(b"x" * (300 << 20))', limits)).toMatchObject(hit);
      expect(await owner.run('a = []\nfor i in range(3_000_000): a.append([i])', limits)).toMatchObject(hit);
      expect(await owner.run('len(b"x" * (40 << 20))', limits)).toMatchObject({ status: 'ok' });
    });

    it("adds up children's memory, and counts what they share once", async () => {
      const limits = { memoryMb: 100 };
      const hit = { status: 'memory', limit: 'memory' };
      const fill = 'held = b"x" * (50 << 20)';
      const hide = 'import ctypes; ctypes.CDLL(None).prctl(4, 0)';
      expect(await owner.run(`${sleepingChildren(4, fill)}time.sleep(20)`, limits)).toMatchObject(hit);
      expect(await owner.run(`${sleepingChildren(4, `${hide}; ${fill}`)}time.sleep(20)`, limits)).toMatchObject(hit);
      expect(await owner.run(`${fill}\n${sleepingChildren(4)}time.sleep(0.2)`, limits)).toMatchObject({ status: 'ok' });
    });

    it('stops runaway forking and threading, even if the error is ignored', async () => {
      const limits = { processes: 8 };
      const hit = { status: 'error', limit: 'processes' };
      const stubborn = `import os, time
for _ in range(6):
    try: os.fork()
    except OSError: pass
time.sleep(20)`;
      const threads = `import threading, time
for _ in range(50): threading.Thread(target=time.sleep, args=[20], daemon=True).start()`;
      const counted = await owner.run(sleepingChildren(50, 'print(end="x", flush=True)'), limits);
      expect(counted).toMatchObject({ ...hit, stdout: expect.stringMatching(/^x{0,8}$/) });
      for (const code of [stubborn, threads]) expect(await owner.run(code, limits)).toMatchObject(hit);
      expect(await owner.run(`${sleepingChildren(7)}time.sleep(0.1)`, limits)).toMatchObject({ status: 'ok' });
    });

    it('cuts a flood of output at the limit, on either stream', async () => {
      for (const stream of ['stdout', 'stderr'] as const) {
        const flood = await owner.run(`import sys\nfor _ in range(20_000): print("x" * 999, file=sys.${stream})`);
        expect([flood.status, flood.limit, flood[stream].length]).toEqual(['error', 'output', 1 << 20]);
      }
      expect(await owner.run('print("1234")', { outputBytes: 5 })).toMatchObject({ status: 'ok', stdout: '1234\n' });
      expect(await owner.run('print("12345")', { outputBytes: 5 })).toMatchObject({ limit: 'output', stdout: '12345' });
    });

    it('stops a filled disk, by bytes or by files', async () => {
      for (const code of [
        'for name in "abcdefgh": open(name, "wb").write(bytes(1 << 20))',
        'import tempfile\nwith tempfile.TemporaryFile(dir="/dev/shm") as file: file.write(bytes(8 << 20))',
        'for number in range(5000): open(str(number), "w").close()',
      ]) {
        expect(await owner.run(code, { diskMb: 4 })).toMatchObject({ status: 'error', limit: 'disk' });
      }
      expect(await owner.run('open("a", "wb").write(bytes(3 << 20))', { diskMb: 4 })).toMatchObject({ status: 'ok' });
    });

    it('leaves the next call no file, variable, patch or process', async () => {
      const litter = `${sleepingChildren(1, 'os.setsid()')}import builtins, math
open("left", "w").close()
os.environ["LEFT"] = builtins.left = math.pi = left = "left"
os.chmod(".", 0)`;
      expect(await owner.run(litter)).toMatchObject({ status: 'ok' });
      expect(await lines(attempts('os.listdir()', 'os.getenv("LEFT")', 'left', '__import__("math").pi'))).toEqual([
        '[]',
        'None',
        'NameError',
        '3.141592653589793',
      ]);
    });

    it("leaves no trace of a program's code or output in the next one's memory", async () => {
      const search = `import re
found = False
with open("/proc/self/mem", "rb", 0) as memory:
    for span, mode, *_ in [line.split() for line in open("/proc/self/maps")]:
        if mode.startswith("rw"):
            start, end = (int(address, 16) for address in span.split("-"))
            memory.seek(start)
            found |= bool(re.search(rb"(z9){20}", memory.read(end - start)))
found`;
      const secret = `print("${'z9'.repeat(500)}")`;
      expect((await lines(`${secret}\n${search}`)).at(-1)).toBe('True');
      expect(await lines(search)).toEqual(['False']);
    });

    it('refuses what would outlast a call or escape the count', async () => {
      const code = attempts(
        'ctypes.CDLL(None).shmget(0, 4096, 0o600)',
        'ctypes.CDLL(None).unshare(0x10000000)',
        'os.memfd_create("uncounted")',
        'resource.setrlimit(resource.RLIMIT_AS, (-1, -1))',
      );
      expect(await lines(code)).toEqual(['-1', '-1', 'PermissionError', 'ValueError']);
    });

    it('keeps a program from killing, slowing or reading its warm interpreter', async () => {
      const code = attempts(
        '[os.kill(os.getppid(), number) for number in (2, 15, 19, 9)] and "sent"',
        'resource.prlimit(os.getppid(), resource.RLIMIT_NOFILE, (4, 4))',
        'os.setpriority(os.PRIO_PROCESS, os.getppid(), 19)',
        'open(f"/proc/{os.getppid()}/mem", "rb")',
        'os.listdir(f"/proc/{os.getppid()}/fd")',
      );
      expect(await lines(code)).toEqual(['sent', ...Array(4).fill('PermissionError')]);
    });

    it("reports a program's own crash as its error", async () => {
      expect(await owner.run('import ctypes\nctypes.string_at(0)')).toEqual({
        status: 'error',
        stdout: '',
        stderr: 'The program was ended by SIGSEGV.\n',
        limit: null,
      });
      expect(await owner.run('import os\nos.closerange(0, 99)\n1 / 0')).toMatchObject({ status: 'error' });
    });

    it('replaces an interpreter that is killed, whether idle or in mid-call', async () => {
      process.kill(interpreter[1]!, 'SIGKILL');
      await restart();

      const call = owner.run('import time\ntime.sleep(1)\n"done"');
      await expect.poll(() => descendantsOf(owner.pid), { interval: 10 }).toHaveLength(3);
      process.kill(interpreter[1]!, 'SIGKILL');
      expect(await call).toMatchObject({ status: 'ok', stdout: 'done\n' });
      expect(interpreter.filter(isAlive)).toEqual([]);
      await restart();
    });

    it('blames a program under which two interpreters die, so that it is not retried for ever', async () => {
      const call = owner.run('import time\ntime.sleep(20)');
      const killed: number[] = [];
      while (killed.length < 2) {
        const isRunningAnew = (pids: number[]) => pids.length === 3 && !killed.includes(pids[1]!);
        await expect.poll(() => isRunningAnew(descendantsOf(owner.pid)), { interval: 10 }).toBe(true);
        killed.push(descendantsOf(owner.pid)[1]!);
        process.kill(killed.at(-1)!, 'SIGKILL');
      }
      expect(await call).toMatchObject({ status: 'error', stderr: 'The program crashed Python.\n' });
      await restart();
    });

    it('leaves nothing behind when its owner is killed', async () => {
      const doomed = await startOwner(user);
      onTestFinished(doomed.stop);
      void doomed.run(`${sleepingChildren(2, 'os.setsid()')}time.sleep(20)`, { timeoutMs: 60_000 });
      await expect.poll(() => descendantsOf(doomed.pid)).toHaveLength(5);
      const processes = descendantsOf(doomed.pid);
      process.kill(doomed.pid, 'SIGKILL');
      await expect.poll(() => processes.filter(isAlive), { timeout: 10_000 }).toEqual([]);
    });
  });
}
