// Installs the model service's locked packages, once, and prints their interpreter's path:
// node bin/python-environment.js [--dev] [--find]. With --find it installs nothing, and prints nothing if absent.
const path = require('path');
const { fail, root } = require('./prepare.js');
const { virtualEnvironment } = require('./virtual-environment.js');

try {
  // Compiling all of PyTorch ahead of use would double the wait.
  const models = virtualEnvironment('models', path.join(root, 'python/requirements.lock'), ['--no-compile']);
  if (!process.argv.includes('--find')) models.install();
  if (process.argv.includes('--dev')) models.install(path.join(root, 'python/requirements-dev.lock'));
  if (models.isInstalled()) console.log(models.python);
} catch (error) {
  fail(error);
}
