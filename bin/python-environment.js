// Installs locked Python packages into a virtual environment in the cache, once, and prints its interpreter's path:
// node bin/python-environment.js [--dev] [--find]. With --find it installs nothing, and prints nothing if absent.
const { createHash } = require('crypto');
const fs = require('fs');
const path = require('path');
const { fail, root } = require('./prepare.js');
const toolchain = require('./toolchain.js');

const runtimeLock = path.join(root, 'python/requirements.lock');
const digest = (/** @type {string} */ file) =>
  createHash('sha256').update(fs.readFileSync(file)).digest('hex').slice(0, 12);
const environment = path.join(toolchain.cacheDirectory, `models-${digest(runtimeLock)}`);
const python = path.join(environment, 'bin/python');
const stampOf = (/** @type {string} */ lock) => path.join(environment, `.installed-${digest(lock)}`);
const isInstalled = (/** @type {string} */ lock) => fs.existsSync(python) && fs.existsSync(stampOf(lock));

/** @param {string} lock @returns {void} */
function install(lock) {
  if (isInstalled(lock)) return;
  toolchain.exclusively(environment, () => {
    if (!isInstalled(runtimeLock)) {
      const base = toolchain.provision('python3');
      if (!base) throw new Error(toolchain.missing('python3'));
      toolchain.run(base, ['-m', 'venv', '--clear', environment]);
    }
    if (isInstalled(lock)) return;
    // The lock is complete, and compiling all of PyTorch ahead of use would double the wait.
    toolchain.run(python, ['-m', 'pip', 'install', '--quiet', '--no-deps', '--no-compile', '--requirement', lock]);
    fs.writeFileSync(stampOf(lock), '');
  });
}

try {
  if (!process.argv.includes('--find')) install(runtimeLock);
  if (process.argv.includes('--dev')) install(path.join(root, 'python/requirements-dev.lock'));
  if (isInstalled(runtimeLock)) console.log(python);
} catch (error) {
  fail(error);
}
