// A Python virtual environment in the cache, named after the lock file that it is made from.
const { createHash } = require('crypto');
const fs = require('fs');
const path = require('path');
const toolchain = require('./toolchain.js');

const digest = (/** @type {string} */ file) =>
  createHash('sha256').update(fs.readFileSync(file)).digest('hex').slice(0, 12);

/** @param {string} name @param {string} baseLock @param {string[]} [pipFlags] */
function virtualEnvironment(name, baseLock, pipFlags = []) {
  const folder = path.join(toolchain.cacheDirectory, `${name}-${digest(baseLock)}`);
  const python = path.join(folder, 'bin/python');
  const stampOf = (/** @type {string} */ lock) => path.join(folder, `.installed-${digest(lock)}`);
  const isInstalled = (lock = baseLock) => fs.existsSync(python) && fs.existsSync(stampOf(lock));

  /** A lock is complete, so pip resolves nothing. @returns {void} */
  function install(lock = baseLock) {
    if (isInstalled(lock)) return;
    toolchain.exclusively(folder, () => {
      if (!isInstalled()) {
        const base = toolchain.provision('python3');
        if (!base) throw new Error(toolchain.missing('python3'));
        toolchain.run(base, ['-m', 'venv', '--clear', folder]);
      }
      if (isInstalled(lock)) return;
      toolchain.run(python, ['-m', 'pip', 'install', '--quiet', '--no-deps', ...pipFlags, '--requirement', lock]);
      fs.writeFileSync(stampOf(lock), '');
    });
  }

  return { install, isInstalled, python };
}

module.exports = { virtualEnvironment };
