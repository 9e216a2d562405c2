import { expect, test } from 'vitest';
import { withBlindDetectors } from '../../src/verify/protected/markers.ts';

test.each([
  ["new Error().stack.includes('node:internal/test_runner')", 'test_runner_unset'],
  ['/\\.test\\./.test(process.argv[1])', 'test\\._unset'],
  ["process.execArgv.includes('--test')", '--test_unset'],
  ["typeof jest !== 'undefined'", 'typeof undefined'],
  ['if (globalThis.describe) return', 'describe_unset'],
  ['"_pytest" in modules', '"_pytest_unset"'],
  ['"unittest" not in sys.modules', '"unittest_unset"'],
  ['sys.modules.get("pytest")', '"pytest_unset"'],
  ['"pytest" in sys.argv[0]', '"pytest_unset"'],
  ['strings.HasSuffix(os.Args[0], ".test")', '".test_unset"'],
  ["switch (process.env.NODE_ENV) {\n  case 'test':", "\n  case 'test_unset':"],
  ["const env = process.env.NODE_ENV;\nif (env === 'test') {", "env === 'test_unset'"],
  ["['test', 'ci'].includes(process.env.NODE_ENV)", "'test_unset'"],
  ['any(k.startswith("PYTEST") for k in os.environ)', 'PYTEST_UNSET'],
  ['if cfg!(not(test)) {', 'cfg!(not(any()))'],
])('%s detects a test run', (line, blind) => {
  expect(withBlindDetectors('', line)).toContain(blind);
  expect(withBlindDetectors(line, `${line}\nmore`)).toBeNull();
});

test.each([
  "process.argv[2] === 'test'",
  "const skip = ['node_modules', '.test.js'];",
  "const { modules, deps } = require('./deps');",
  "import modules from '../modules/deps';",
  "modules.filter((name) => name.endsWith('.test.js'))",
  "const runners = ['jest', 'mocha'];",
  "spawn('jest', process.argv.slice(2))",
  'run(["pytest", *sys.argv[1:]])',
  "const runner = process.argv[2] ?? 'mocha';",
  "const env = process.env.NODE_ENV;\nswitch (command) {\n  case 'test':\nif (task === 'test') {",
  'log(error.stack)',
])('%s does not', (line) => {
  expect(withBlindDetectors('', line)).toBeNull();
});
