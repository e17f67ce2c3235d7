// Builds a checkout, as npm does before it packs one or installs it from a git URL.
const { fail, prepare } = require('./prepare.js');

try {
  prepare();
} catch (error) {
  fail(error);
}
