// Playwright adds the reporter that PW_TEST_REPORTER names to the user's own, before it loads any test file.
const { begin, describeError, restoreEnv } = require('./report.cjs');

const OUTCOMES = { expected: 'passed', flaky: 'passed', unexpected: 'failed', skipped: 'skipped' };
/** A title's path starts with the root, the project and the file. */
const OUTER_TITLES = 3;

/** A test's own location is where it was declared, which may be a helper that several files load. */
function specFile(test) {
  let suite = test.parent;
  while (suite && suite.type !== 'file') suite = suite.parent;
  return (suite?.location ?? test.location).file;
}

module.exports = class {
  constructor() {
    restoreEnv();
    this.broken = [];
    if (process.argv.includes('test') && !process.argv.includes('--list')) this.save = begin('Playwright');
  }

  printsToStdio() {
    return false;
  }

  onBegin(_config, suite) {
    this.suite = suite;
  }

  onError(error) {
    if (error.location) this.broken.push({ file: error.location.file, message: describeError(error) });
  }

  onEnd() {
    const tests = (this.suite?.allTests() ?? []).map((test) => {
      const outcome = OUTCOMES[test.outcome()];
      const message = outcome === 'failed' ? test.results.at(-1)?.errors.map(describeError).join('\n') : undefined;
      return { path: test.titlePath().slice(OUTER_TITLES), file: specFile(test), outcome, message };
    });
    this.save?.({ finished: true, tests, broken: this.broken });
  }
};
