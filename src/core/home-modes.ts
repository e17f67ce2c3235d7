// The home holds every prompt and reply, and the supervisor's token, so only its owner may read it.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { homedir } from 'node:os';
import { basename, join, sep } from 'node:path';

const OWN_FOLDERS = ['logs', 'checkpoints', 'exports', 'harnesses'];
const OWN_FILE =
  /^((store|temporal)\.db.*|supervisor\.(json|lock).*|viewer\.(port|secret|lock).*|trainer-.*\.meeting)$/;

/** Entries that we do not create, but that may be in a folder used only as a home. */
const ALSO_IN_A_HOME = ['configs', 'lost+found', '.DS_Store'];

const STICKY = 0o1000;

const isOwn = (name: string): boolean => OWN_FOLDERS.includes(name) || OWN_FILE.test(name);
const isOpen = ({ mode }: Stats): boolean => (mode & 0o077) !== 0;

/** Whether the home also has other uses, as `.`, `~` or `/tmp` do. Making it private would break those. */
function isShared(home: string): boolean {
  const folder = join(realpathSync(home), sep);
  if (statSync(home).mode & STICKY || [process.cwd(), homedir()].some((used) => join(used, sep).startsWith(folder)))
    return true;
  return (
    basename(home) !== '.agent0' && readdirSync(home).some((name) => !isOwn(name) && !ALSO_IN_A_HOME.includes(name))
  );
}

/** The named entries that other users can access. Links are skipped, since they may lead anywhere. */
function openEntries(home: string, names: string[]): string[] {
  return names
    .map((name) => join(home, name))
    .filter((path) => {
      const stats = lstatSync(path, { throwIfNoEntry: false });
      return stats && !stats.isSymbolicLink() && isOpen(stats);
    });
}

/** Ignores a failure, as on another user's file or a disk without modes. `doctor` reports what stays open. */
function ifAllowed(change: () => void): void {
  try {
    change();
  } catch {}
}

const close = (path: string): void => ifAllowed(() => chmodSync(path, statSync(path).mode & 0o7700));

/** Makes the home private. If it has other uses, only our own files and folders in it are made private. */
export function keepToOwner(home: string): void {
  if (!isOpen(statSync(home))) return;
  if (!isShared(home)) close(home);
  // Create them now, since code that created them later would use the default, open mode.
  if (isOpen(statSync(home))) for (const name of OWN_FOLDERS) ifAllowed(() => mkdirSync(join(home, name), 0o700));
  openEntries(home, readdirSync(home).filter(isOwn)).forEach(close);
}

/** Creates an empty private file if there is none. SQLite would use an open mode, and copy it to its side files. */
export function createPrivately(file: string): void {
  ifAllowed(() => writeFileSync(file, '', { flag: 'wx', mode: 0o600 }));
}

/** Our files and folders that other users can still get at. */
export function openToOthers(home: string): string[] {
  return isOpen(statSync(home)) ? openEntries(home, readdirSync(home).filter(isOwn)) : [];
}
