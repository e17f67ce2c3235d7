// Runs a Python development tool on python/, installing the locked packages first: node bin/check-python.js TOOL ARGS...
const { execFileSync } = require('child_process');
const path = require('path');
const { become, root } = require('./prepare.js');

try {
  const install = [path.join(__dirname, 'python-environment.js'), '--dev'];
  const python = execFileSync(process.execPath, install, { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  process.chdir(path.join(root, 'python'));
  become(python.trim(), ['-m', ...process.argv.slice(2)]);
} catch {
  process.exit(1); // the installer has said why
}
