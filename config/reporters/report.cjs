// ctxd copies this folder beside each check. These files run inside the user's test runner, so they print nothing.
const { appendFileSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const LONGEST_MESSAGE = 4000;

/** Takes ctxd's additions out of the environment, so that the tests, and any runner that they start, see the user's own. */
exports.restoreEnv = () => {
  const added = JSON.parse(readFileSync(join(__dirname, 'added.json'), 'utf8'));
  for (const [name, text] of Object.entries(added)) {
    const value = process.env[name];
    if (value === text) delete process.env[name];
    else if (value?.includes(text)) {
      const separator = name === 'PYTHONPATH' ? ':' : ' ';
      process.env[name] = value.replace(text + separator, '').replace(separator + text, '');
    }
  }
};

/** Records that a run has begun, and returns the function that records its results. An exit between the two shows. */
exports.begin = (runner, group) => {
  const path = join(__dirname, 'reports', `${process.hrtime.bigint()}-${process.pid}.json`);
  const start = { runner, group, cwd: process.cwd(), finished: false, tests: [], broken: [] };
  const save = (results) => {
    try {
      // ext4 sends a file that is overwritten to the disk at once, and `node --test` would wait for that in each test file.
      appendFileSync(path, `${JSON.stringify({ ...start, ...results })}\n`);
    } catch {
      // Without the report ctxd reads the output, and the user's tests must run either way.
    }
  };
  save({});
  return save;
};

exports.describeError = (error) => {
  const message = String(error?.message ?? error?.value ?? error ?? '');
  const stack = typeof error?.stack === 'string' ? error.stack : '';
  const text = stack.includes(message) ? stack : `${message}\n${stack}`;
  return `${text.slice(0, LONGEST_MESSAGE)}\n${typeof error?.diff === 'string' ? error.diff.slice(0, LONGEST_MESSAGE) : ''}`;
};
