import { lstatSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../config/environment.ts';
import { BadInput, messageOf } from '../../errors.ts';
import type { Files } from '../../sandbox/types.ts';

export interface FolderLimits {
  /** Folders count too. */
  files: number;
  bytes: number;
}

export const FOLDER_LIMITS: FolderLimits = { files: 2000, bytes: 8 * 2 ** 20 };

function isSkipped(name: string): boolean {
  return name.startsWith('.') || ['__pycache__', '__MACOSX', 'Thumbs.db', 'desktop.ini'].includes(name);
}

/** The text files in a folder and below it. Hidden files, and those that Python or a desktop leave behind, are skipped. */
export function readFolder(folder: string, limits: FolderLimits = FOLDER_LIMITS): Files {
  const files: [string, string][] = [];
  let [entries, bytes] = [0, 0];
  const visit = (parts: string[]): void => {
    for (const name of readdirSync(join(folder, ...parts)).filter((each) => !isSkipped(each))) {
      const path = join(folder, ...parts, name);
      const stat = lstatSync(path);
      if (++entries > limits.files) throw new BadInput(`${folder} holds more than the limit of ${limits.files} files.`);
      if (stat.isSymbolicLink()) throw new BadInput(`${path} is a link. Put a copy in its place.`);
      if (stat.isDirectory()) {
        visit([...parts, name]);
        continue;
      }
      if (!stat.isFile()) throw new BadInput(`${path} is not a regular file. Remove it.`);
      if ((bytes += stat.size) > limits.bytes)
        throw new BadInput(`${folder} holds more than the limit of ${limits.bytes / 2 ** 20} MiB, counting ${path}.`);
      const text = readText(path);
      if (text.includes('\0')) throw new BadInput(`${path} is not UTF-8 text. Save it as UTF-8, or remove it.`);
      files.push([[...parts, name].join('/'), text]);
    }
  };
  try {
    const stat = statSync(folder, { throwIfNoEntry: false });
    if (!stat?.isDirectory()) throw new BadInput(`${folder} ${stat ? 'is not a folder' : 'does not exist'}.`);
    visit([]);
  } catch (error) {
    throw error instanceof BadInput ? error : new BadInput(`Cannot read ${folder}: ${messageOf(error)}`);
  }
  return Object.fromEntries(files);
}
