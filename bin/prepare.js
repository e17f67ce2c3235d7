// Prepares a checkout to run: a current Node, its dependencies and a fresh build.
const { spawn } = require('child_process');
const { createHash } = require('crypto');
const fs = require('fs');
const os = require('os');
const path = require('path');
const toolchain = require('./toolchain.js');

const root = path.join(__dirname, '..');

/** @param {string} folder @returns {string[]} */
function sourceStates(folder) {
  return fs.readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) return sourceStates(file);
    return file.endsWith('.test.ts') ? [] : [`${file}:${fs.statSync(file).mtimeMs}`];
  });
}

/** Runs a step unless its stamp shows the same inputs. @param {string} stamp @param {string} inputs @param {() => void} step */
function refresh(stamp, inputs, step) {
  const file = path.join(root, stamp);
  const digest = createHash('sha256').update(inputs).digest('hex');
  const current = () => fs.existsSync(file) && fs.readFileSync(file, 'utf8') === digest;
  if (current()) return;
  toolchain.exclusively(path.join(root, '.prepare'), () => {
    if (current()) return;
    step();
    fs.writeFileSync(file, digest);
  });
}

/** Written last, because a running supervisor is replaced when it changes. @param {string} lockFile */
function writeBuildId(lockFile) {
  const dist = path.join(root, 'dist');
  const programs = ['programs', 'browser'].flatMap((folder) =>
    fs.readdirSync(path.join(dist, folder)).map((name) => `${folder}/${name}`),
  );
  const hash = createHash('sha256').update(lockFile);
  for (const file of [...programs.sort(), 'workflow-bundle.js']) hash.update(fs.readFileSync(path.join(dist, file)));
  fs.writeFileSync(path.join(dist, 'build-id'), hash.digest('hex'));
}

/** Temporal's native core comes for five platforms in one package, at 30 MB each. */
function removeOtherPlatforms() {
  const releases = path.join(root, 'node_modules/@temporalio/core-bridge/releases');
  // On a Mac, this Node may be built for another processor than the one that will run the harness.
  const linux = `${os.machine()}-unknown-linux`;
  const system = process.platform === 'linux' ? linux : process.platform === 'win32' ? 'windows' : process.platform;
  for (const name of fs.readdirSync(releases))
    if (!name.includes(system)) fs.rmSync(path.join(releases, name), { recursive: true });
}

/** @returns {string} the Node to run on */
function prepare() {
  const node = toolchain.provision('node');
  if (!node) throw new Error(`${toolchain.missing('node')} This is Node ${process.versions.node}.`);
  if (node !== process.execPath) process.env.PATH = `${path.dirname(node)}${path.delimiter}${process.env.PATH}`;
  if (!fs.existsSync(path.join(root, 'src'))) return node; // an installed package comes built

  const lockFile = fs.readFileSync(path.join(root, 'package-lock.json'), 'utf8');
  refresh('node_modules/.agent0-stamp', lockFile, () => {
    console.error('Installing dependencies');
    toolchain.withDownloadFolder(path.join(root, '.prepare'), (cache) => {
      toolchain.run('npm', ['ci', '--include=dev', '--ignore-scripts', '--cache', cache], { cwd: root });
    });
    removeOtherPlatforms();
  });
  refresh('dist/.agent0-stamp', lockFile + sourceStates(path.join(root, 'src')).join(), () => {
    console.error('Building');
    fs.rmSync(path.join(root, 'dist'), { recursive: true, force: true });
    toolchain.run(node, ['node_modules/typescript/bin/tsc', '--project', 'tsconfig.build.json'], { cwd: root });
    toolchain.run(node, ['dist/runtime/bundle-workflows.js'], { cwd: root });
    toolchain.run(node, ['node_modules/rolldown/bin/cli.mjs', '--config'], { cwd: root });
    writeBuildId(lockFile);
  });
  return node;
}

/** Runs a program, forwarding its signals and exit code. @param {string} file @param {string[]} args */
function become(file, args) {
  const child = spawn(file, args, { stdio: 'inherit' });
  for (const signal of /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP'])) {
    process.on(signal, () => child.kill(signal));
  }
  child.on('error', fail);
  child.on('exit', (code, signal) => process.exit(signal ? 128 + os.constants.signals[signal] : code));
}

/** @param {unknown} error @returns {never} */
function fail(error) {
  console.error(error instanceof Error ? error.message : error);
  process.exit(1);
}

module.exports = { become, fail, prepare, root };
