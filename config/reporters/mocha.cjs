// MOCHA_OPTIONS has Mocha require this before any test file. Mocha calls a global fixture with its runner as `this`.
const { begin, describeError, restoreEnv } = require('./report.cjs');

if (process.env.MOCHA_WORKER_ID === undefined) {
  restoreEnv();
  const save = begin('Mocha');
  let isWatching = false;
  exports.mochaGlobalSetup = function () {
    if (isWatching || typeof this.on !== 'function') return;
    isWatching = true;
    const tests = [];
    const broken = [];
    const add = (test, outcome, message) =>
      tests.push({ path: test.titlePath(), file: test.file ?? undefined, outcome, message });
    this.on('pass', (test) => add(test, 'passed'));
    this.on('pending', (test) => add(test, 'skipped'));
    this.on('fail', (test, error) => {
      if (test.type === 'test') add(test, 'failed', describeError(error));
      else broken.push({ file: test.file ?? test.title, message: `${test.title}\n${describeError(error)}` });
    });
    // With `--exit`, a listener that comes later may never be called.
    this.prependListener('end', () => save({ finished: true, tests, broken }));
  };
}
