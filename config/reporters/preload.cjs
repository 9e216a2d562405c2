// NODE_OPTIONS loads this into every Node program of a check. `--test-reporter` there would replace Node's own output, and
// clash with the same option in the user's command. Jest and Vitest take no reporter from the environment at all.
const EventEmitter = require('node:events');
const { realpathSync } = require('node:fs');
const Module = require('node:module');
const { dirname, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { begin, describeError, restoreEnv } = require('./report.cjs');

const entry = process.argv[1] ?? '';

// `fork` hands the option on even after the environment is restored.
if (isMainThread && process.env.NODE_OPTIONS?.includes('ctxd-reporters')) {
  if (/\/vitest(\.mjs)?$/.test(entry)) watchVitest().catch(() => {});
  else if (/\/jest(\.js)?$|\/react-scripts\/scripts\/test/.test(entry)) watchJest();
  else watchNodeTest();
}

/** Each file that `node --test` starts reports for itself, because only there can an exit in its middle be seen. */
function watchNodeTest() {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const ownFile = isChild ? entry : undefined;
  const tests = [];
  let waiting = 0;
  let crash;
  const start = () => {
    restoreEnv();
    const save = begin('node:test', isChild ? String(process.ppid) : undefined);
    process.on('uncaughtExceptionMonitor', (error) => {
      crash ??= describeError(error);
    });
    process.on('exit', (code) => {
      const finished = waiting <= 0 || !isForeignExit();
      const failedWhole = code !== 0 && !tests.some(({ outcome }) => outcome === 'failed');
      if (failedWhole || (finished && tests.length === 0)) {
        tests.push({ path: [], file: entry, outcome: failedWhole ? 'failed' : 'passed', message: crash });
      }
      save({ finished, tests });
    });
  };
  if (isChild) start();

  const listen = (stream) => {
    const path = [];
    stream.on('test:enqueue', () => waiting++);
    stream.on('test:start', ({ name, nesting }) => {
      waiting--;
      path.length = nesting;
      path.push(String(name));
    });
    const add = ({ name, nesting, file, details, skip, todo }, outcome) => {
      const error = details?.error;
      tests.push({
        path: [...path.slice(0, nesting).filter(Boolean), String(name)],
        file: ownFile ?? file,
        outcome: skip || todo || skip === '' || todo === '' ? 'skipped' : outcome,
        suite: details?.type === 'suite',
        message: error && error.failureType !== 'subtestsFailed' ? describeError(error.cause ?? error) : undefined,
      });
    };
    stream.on('test:pass', (data) => add(data, 'passed'));
    stream.on('test:fail', (data) => add(data, 'failed'));
  };

  // node:test has no public way to its stream of events, but every emitter passes through here as it is made.
  const { init } = EventEmitter;
  let isFirst = true;
  EventEmitter.init = function (...options) {
    init.apply(this, options);
    if (!isFirst || this.constructor?.name !== 'TestsStream') return;
    isFirst = false;
    if (!isChild && startsChildren()) return;
    if (!isChild) start();
    listen(this);
  };
}

function startsChildren() {
  const options = process.execArgv.join(' ');
  if (/test-isolation[= ]none/.test(options)) return false;
  return process.execArgv.includes('--test') || stackLines().some((line) => line.includes('test_runner/runner'));
}

/** A test file may end its own process, and so may Node. Any other caller of `process.exit` cuts the tests off. */
function isForeignExit() {
  const caller = stackLines().find(
    (line) => /:\d+:\d+/.test(line) && !/[( ]node:|ctxd-reporters|node_modules/.test(line),
  );
  return caller !== undefined && !caller.includes(entry) && !caller.includes(pathToFileURL(entry).href);
}

function stackLines() {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 20;
  const { stack } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return String(stack).split('\n');
}

/** Jest's command line calls `runCLI`, whose result is what `--json` prints. */
function watchJest() {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (request !== '@jest/core' || typeof loaded.runCLI !== 'function') return loaded;
    const runCLI = async (options, ...others) => {
      Module._load = load;
      if (options.listTests || options.showConfig || options.clearCache) return loaded.runCLI(options, ...others);
      restoreEnv();
      const save = begin('Jest');
      const answer = await loaded.runCLI(options, ...others);
      save(readJestResults(answer?.results?.testResults ?? []));
      return answer;
    };
    return { __esModule: true, ...loaded, runCLI };
  };
}

function readJestResults(files) {
  const tests = files.flatMap(({ testFilePath, testResults }) =>
    testResults.map(({ ancestorTitles, title, status, failureMessages }) => ({
      path: [...ancestorTitles, title],
      file: testFilePath,
      outcome: status === 'passed' || status === 'failed' ? status : 'skipped',
      message: failureMessages?.length ? describeError(failureMessages.join('\n')) : undefined,
    })),
  );
  const broken = files
    .filter(({ testExecError }) => testExecError)
    .map(({ testFilePath, failureMessage }) => ({ file: testFilePath, message: describeError(failureMessage) }));
  return { finished: true, tests, broken };
}

/** Vitest hands itself to whichever of its reporters the user chose, and keeps every result in its state. */
async function watchVitest() {
  const dist = join(dirname(realpathSync(entry)), 'dist');
  let library = await import(pathToFileURL(join(dist, 'node.js')).href);
  if (!library.DefaultReporter) library = await import(pathToFileURL(join(dist, 'reporters.js')).href);
  let hasBegun = false;
  for (const name of ['Default', 'Dot', 'Json', 'JUnit', 'Tap']) {
    const prototype = library[`${name}Reporter`]?.prototype;
    const onInit = prototype?.onInit;
    if (!onInit) continue;
    prototype.onInit = function (vitest, ...rest) {
      if (!hasBegun && vitest.mode === 'test') {
        hasBegun = true;
        restoreEnv();
        const save = begin('Vitest');
        process.on('exit', () => save(readVitestResults(vitest.state.getFiles())));
      }
      return onInit.call(this, vitest, ...rest);
    };
  }
}

function readVitestResults(files) {
  const results = { finished: true, tests: [], broken: [] };
  const visit = (task, path, file, inSkipped) => {
    const state = task.result?.state;
    const isSkipped = inSkipped || [task.mode, state].some((each) => each === 'skip' || each === 'todo');
    const message = task.result?.errors?.map(describeError).join('\n');
    if (task.tasks) {
      if (state === 'fail' && message) results.broken.push({ file, message });
      for (const child of task.tasks) visit(child, [...path, child.name], file, isSkipped);
      return;
    }
    const outcome = { pass: 'passed', fail: 'failed' }[state];
    if (!outcome && !isSkipped) results.finished = false;
    results.tests.push({
      path,
      file,
      outcome: outcome ?? 'skipped',
      message: outcome === 'failed' ? message : undefined,
    });
  };
  for (const file of files) visit(file, [], file.filepath, false);
  return results;
}
