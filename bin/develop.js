// Runs a development tool (vitest, tsc, a benchmark) in a prepared checkout: node bin/develop.js TOOL ARGS...
const path = require('path');
const { become, fail, prepare, root } = require('./prepare.js');

try {
  prepare();
  process.env.PATH = `${path.join(root, 'node_modules/.bin')}${path.delimiter}${process.env.PATH}`;
  const [tool = 'node', ...args] = process.argv.slice(2);
  become(tool, args);
} catch (error) {
  fail(error);
}
