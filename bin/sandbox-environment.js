// Installs bubblewrap and the sandbox's locked packages, once, and prints where they are as JSON.
const { execFileSync } = require('child_process');
const path = require('path');
const { fail, root } = require('./prepare.js');
const toolchain = require('./toolchain.js');
const { virtualEnvironment } = require('./virtual-environment.js');

const PRINT_LAYOUT = `
import json, os, sys, sysconfig
print(json.dumps({"python": os.path.realpath(sys.executable), "prefix": sys.base_prefix, "packages": sysconfig.get_path("purelib")}))`;

try {
  process.umask(0o022); // root's programs run as another user, who has to read all this
  const sandbox = virtualEnvironment('sandbox', path.join(root, 'python/requirements-sandbox.lock'));
  const bwrap = toolchain.provision('bwrap');
  if (!bwrap) throw new Error(toolchain.missing('bwrap'));
  sandbox.install();
  const layout = JSON.parse(execFileSync(sandbox.python, ['-I', '-c', PRINT_LAYOUT], { encoding: 'utf8' }));
  console.log(JSON.stringify({ bwrap, ...layout }));
} catch (error) {
  fail(error);
}
