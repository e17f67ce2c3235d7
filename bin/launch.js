const path = require('path');
const { pathToFileURL } = require('url');
const { become, fail, prepare, root } = require('./prepare.js');
const { cacheDirectory } = require('./toolchain.js');

try {
  const node = prepare();
  if (node === process.execPath) {
    require('module').enableCompileCache(path.join(cacheDirectory, 'compiled'));
    process.removeAllListeners('warning'); // Node 22 calls its SQLite module experimental on every start
    import(pathToFileURL(path.join(root, 'dist/programs/agent0.js')).href).catch(fail);
  } else {
    become(node, process.argv.slice(1));
  }
} catch (error) {
  fail(error);
}
