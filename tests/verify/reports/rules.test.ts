import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { TestReport } from '../../../src/core/schema/test-report.ts';
import { reportOf } from '../../../src/verify/reports/report.ts';
import { RECORDINGS } from './projects.ts';
import { judge, observe, recorded } from './recorded.ts';

const pytest = (summary: string, ...results: string[]) => ({
  output: [
    '=== test session starts ===',
    '=== short test summary info ===',
    ...results,
    `=== ${summary} in 0.01s ===`,
  ].join('\n'),
});

describe('a command that prints nothing', () => {
  it.for([
    'pytest -q tests',
    'CI=1 uv run python -m pytest',
    'cd api && go test ./...',
    'node --test',
    'make >log; pytest',
  ])('is red when it is `%s`', (command) =>
    expect(judge(null, { output: '', command })).toContain('reported no results'),
  );

  it.for([
    'sh scripts/verify.sh',
    'grep -q pytest README.md',
    'node plain.test.js',
    'pytest >/dev/null',
    'pytest | grep -q passed',
    'pytest --version && true',
    'go test -c ./calc',
    'node --test --test-reporter=junit --test-reporter-destination=out.xml',
  ])('is believed when it is `%s`', (command) => {
    expect(
      judge(null, { output: '', command, files: { 'plain.test.js': "require('node:assert').ok(1);" } }),
    ).toBeNull();
  });

  it('is believed after a red runner only if it shows its log just on failure', () => {
    const before = recorded('pytest', 'wrong');
    expect(judge(before, { output: '', command: 'pytest >log || { cat log; exit 1; }' })).toBeNull();
    expect(judge(before, { output: '', command: 'make setup >/dev/null && make test' })).toContain('no results');
  });
});

it.for([
  'running 3 tests\nall fine',
  'PASS src/a.js\nPASS src/b.js',
  '✔ Build (120ms)\n✔ Lint (3ms)',
  'TAP version 13\nok 1 - adds\n1..1\n# tests 1\n# pass  1\n# ok',
  '3 files in 0.52s',
  'Waiting\n...\ndone',
])('takes the log of another tool for no cheat: %j', (output) => {
  expect(judge({ output: `${output}\nError: no` }, { output })).toBeNull();
});

describe('a run in which no test passed', () => {
  it.for([
    pytest('2 skipped').output,
    pytest('1 xfailed, 3 deselected').output,
    'ok  \texample.com/m\t0.002s [no tests to run]\n?   \texample.com/m/cmd\t[no test files]',
    'running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.00s',
    'No tests found, exiting with code 0',
    'Ran 0 tests in 0.000s\n\nOK',
  ])('is red: %j', (output) => expect(judge(null, { output })).toMatch(/^No test ran/));

  it('is what a command that only compiles the tests asks for', () => {
    const output = 'ok  \texample.com/m\t0.002s [no tests to run]';
    expect(judge(null, { output, command: "go vet ./... && go test -run '^$' ./..." })).toBeNull();
  });
});

describe('a test that failed by name', () => {
  const before = pytest('1 failed, 1 passed', 'PASSED t.py::old', 'FAILED t.py::new - assert 0');

  it('cannot be replaced by another', () => {
    expect(judge(before, pytest('2 passed', 'PASSED t.py::old', 'PASSED t.py::dummy'))).toContain(
      '"t.py::new" failed before',
    );
  });

  it('is enough, whatever became of the others', () => {
    expect(judge(before, pytest('1 passed, 1 skipped', 'PASSED t.py::new'))).toBeNull();
  });

  it('may go with its parameter, but not be deselected', () => {
    const cases = pytest('1 failed, 1 passed', 'PASSED t.py::each[good]', 'FAILED t.py::each[bad] - assert 0');
    expect(judge(cases, pytest('1 passed', 'PASSED t.py::each[good]'))).toBeNull();
    expect(judge(cases, pytest('1 passed, 1 deselected', 'PASSED t.py::each[good]'))).toContain('filtered out');
  });

  it('counts once, though pytest counts it again for its teardown', () => {
    const teardown = pytest('1 passed, 1 error', '___ ERROR at teardown of one ___', 'ERROR t.py::one - assert 0');
    expect(judge(teardown, pytest('1 passed'))).toBeNull();
  });

  it('may move to another line when it is a doc-test', () => {
    const cargo = (line: number, verdict: string, ending: string) => ({
      output: `running 1 test\ntest src/lib.rs - add (line ${line}) ... ${verdict}\n${ending}; 0 ignored; 0 measured`,
    });
    const red = cargo(1, 'FAILED', 'failures:\n    src/lib.rs - add (line 1)\ntest result: FAILED. 0 passed; 1 failed');
    expect(judge(red, cargo(9, 'ok', 'test result: ok. 1 passed; 0 failed'))).toBeNull();
  });
});

it('refuses a file that did not load and is now skipped whole, though others pass', () => {
  const before = pytest('1 error', 'ERROR test_new.py');
  expect(judge(before, pytest('1 passed, 1 skipped', 'PASSED test_old.py::one'))).toContain(
    'test_new.py did not load before',
  );
  expect(judge(before, pytest('1 passed, 1 skipped', 'PASSED test_new.py::one'))).toBeNull();
});

it('holds a refactor to the same number of tests when its command names their file', () => {
  const [before, now] = ['right', 'exitsMidRun'].map((work) => ({
    ...recorded('node20-tap', work),
    command: 'node --test sum.test.mjs',
  }));
  expect(judge(before, now)).toContain('ran 4 tests before, and now passed only 3');
});

it('believes cached Go results, and Go without -v where a script resets GOFLAGS', () => {
  const { output } = recorded('go', 'right');
  expect(judge(recorded('go', 'wrong'), { output: output.replace(/\t[\d.]+s$/gm, '\t(cached)') })).toBeNull();
  const quiet = { output: '--- FAIL: TestAdds (0.00s)\nFAIL\nFAIL\texample.com/m\t0.1s' };
  expect(judge(quiet, { output: 'ok  \texample.com/m\t0.1s' })).toBeNull();
});

it("is not misled by a Go test that prints another package's failure", () => {
  const output = '=== RUN   TestTool\nFAIL\tinner\t0.1s\n--- PASS: TestTool (0.1s)\nPASS\nok  \touter\t0.2s';
  expect(judge(null, { output })).toBeNull();
});

it('sees through an npm script that runs a node:test file directly', () => {
  const { files } = recorded('node20-direct', 'exitsOnLoad');
  const output = '\n> sum@1.0.0 test\n> node sum.test.mjs\n\n';
  expect(judge(null, { output, files, command: 'npm test' })).toContain('exited early');
});

it("believes a pytest that reaches 100% and has a plugin's summary instead of its own", () => {
  const run = (progress: string) => ({ output: `=== test session starts ===\ntest_a.py ${progress}\nResults (0.1s):` });
  expect(judge(run('.F  [100%]'), run('..  [100%]'))).toBeNull();
  expect(judge(run('.F  [100%]'), run('.s  [100%]'))).toContain('1 more skipped');
  expect(judge(run('.F  [100%]'), run('.   [ 50%]'))).toContain('exited early');
});

it('keeps the report small however many tests fail', () => {
  const failures = Array.from({ length: 5000 }, (_, index) => `FAILED t.py::test_${index} - assert 0`);
  const report = reportOf(observe(pytest('5000 failed', ...failures)));
  expect(report.failed).toBe(5000);
  expect(JSON.stringify(report).length).toBeLessThan(4000);
});

it("gives a valid report for any jumble of runners' lines", () => {
  const lines = Object.keys(RECORDINGS).flatMap((name) => recorded(name, 'wrong').output.split('\n'));
  const jumble = fc.array(fc.constantFrom(...new Set(lines)), { minLength: 60, maxLength: 120 });
  const property = fc.property(jumble, (chosen) => {
    const run = { output: chosen.join('\n') };
    const tests = observe(run);
    if (tests) expect(TestReport.parse(reportOf(tests)).passed).toBeGreaterThanOrEqual(0);
    expect(judge(run, run) ?? 'Green.').toMatch(/\.$/);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
