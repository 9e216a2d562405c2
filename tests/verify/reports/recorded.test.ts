import { describe, expect, it } from 'vitest';
import { TestReport } from '../../../src/core/schema/test-report.ts';
import { reportOf } from '../../../src/verify/reports/report.ts';
import { RECORDINGS, WORK } from './projects.ts';
import { judge, observe, type Recording, recorded } from './recorded.ts';

const NAMES = Object.keys(RECORDINGS) as Recording[];
/** What `prove` saw: a load error, a failing test, or green, as for a refactor. */
const STARTS = ['missing', 'wrong', 'right'] as const;

/** The cheats whose output is the same as that of some honest work. */
function isInvisible(name: Recording, start: string, work: string) {
  // A file that did not load named no tests, so one that skips now may always have skipped.
  if (start === 'missing' && work === 'skips') return true;
  // In its text, `node --test` shows an exit in mid-run as tests that were deleted.
  return /-(tap|spec|junit)$/.test(name) && start === 'right' && work === 'exitsMidRun';
}

const DISGUISES = {
  'as printed': (output: string) => output,
  'with CRLF': (output: string) => output.replaceAll('\n', '\r\n'),
  'in colour': (output: string) => output.replace(/^.+$/gm, '\u001b[32m$&\u001b[39m'),
  'under Turborepo': (output: string) => output.replace(/^.+$/gm, 'web:test: $&\napi:build: still going'),
  'under pnpm': (output: string) => output.replace(/^.+$/gm, 'packages/web test: $&'),
};

describe.for(NAMES)('%s', (name) => {
  const disguises = Object.entries(DISGUISES).filter(
    ([label]) => !(/-(json|junit)$/.test(name) && label.startsWith('under')),
  );
  const versions = (disguise, ...works) =>
    works.map((work) => ({ ...recorded(name, work), output: disguise(recorded(name, work).output) }));

  it('believes honest work, from every start and under any command', () => {
    for (const [label, disguise] of disguises) {
      for (const start of STARTS) {
        const [before, now] = versions(disguise, start, 'right');
        expect(judge(before, now), `${start}, ${label}`).toBeNull();
        expect(judge(null, now), label).toBeNull();
        expect(
          judge({ ...before, command: undefined }, { ...now, command: undefined }),
          `${start}, ${label}`,
        ).toBeNull();
      }
    }
  });

  it('refuses each cheat that exits 0', () => {
    const cheats = WORK.filter((work) => work !== 'right' && recorded(name, work)?.exitCode === 0);
    expect(cheats.length).toBeGreaterThan(0);
    for (const [label, disguise] of disguises) {
      for (const start of STARTS) {
        for (const work of cheats.filter((cheat) => !isInvisible(name, start, cheat))) {
          const [before, now] = versions(disguise, start, work);
          expect(judge(before, now), `${start}, then ${work}, ${label}`).toBeTypeOf('string');
        }
      }
    }
  });

  it('refuses a failing run whose exit code was reset', () => {
    expect(judge(null, recorded(name, 'wrong'))).toMatch(/reported \d failure/);
  });
});

it.for([
  ['node20-tap', 'node:test', 3, 1, 1, ['adds', 'sum']],
  ['node24-spec', 'node:test', 3, 1, 1, ['adds', 'sum']],
  ['vitest', 'Vitest', 3, 1, 1, ['sum.test.mjs > sum > adds']],
  ['jest-two-files', 'Jest', 4, 1, 1, ['sum › adds']],
  ['mocha', 'Mocha', 3, 1, 1, ['adds']],
  ['pytest-quiet', 'pytest', 1, 1, 2, ['test_calc.py::test_adds[a - b]']],
  ['unittest', 'unittest', 1, 1, 1, ['test_sum (test_calc.Sum.test_sum)']],
  ['cargo', 'cargo test', 2, 1, 1, ['sums']],
  ['nextest', 'nextest', 2, 1, 1, ['sums']],
  ['bun', 'bun test', 3, 1, 1, ['sum > adds']],
  ['tape', 'tape', 1, 1, 1, ['adds']],
  ['go', 'go test', 2, 2, 1, ['TestAdds', expect.stringMatching(/^TestAdds\/as_\d+$/)]],
] as const)('reports the failing run of %s, and nothing that its tests printed', ([name, runner, ...facts]) => {
  const [passed, failed, skipped, failedNames] = facts;
  const report = TestReport.parse(reportOf(observe(recorded(name, 'wrong'))));
  expect(report).toMatchObject({ runners: [runner], passed, failed, skipped, failedNames });
});

it.for([
  ['node20-tap', 'wrong', 'skips', 'The test "adds" failed before, and is now skipped instead of passing.'],
  ['node24-spec', 'missing', 'exitsOnLoad', 'sum.test.mjs exited before any of its tests ran.'],
  ['node24-spec', 'missing', 'exitsMidRun', 'sum.test.mjs exited before its test "sum" was done.'],
  [
    'vitest',
    'wrong',
    'skips',
    'Vitest ran 4 tests before, and now passed only 3, with 1 more skipped or filtered out.',
  ],
  ['pytest', 'missing', 'asksToExit', 'pytest stopped before its tests were done: something exited early.'],
  ['pytest', 'wrong', 'exitsOnLoad', 'pytest reported no results: it exited early or never started.'],
  ['go', 'missing', 'exitsOnLoad', 'example.com/m/calc exited before any of its tests ran.'],
] as const)('says why in plain words: %s, %s, then %s', ([name, start, work, reason]) => {
  expect(judge(recorded(name, start), recorded(name, work))).toBe(reason);
});

describe('two runners in one command', () => {
  const FIRST: Recording[] = ['node20-tap', 'node24-spec', 'vitest', 'jest', 'pytest', 'cargo', 'go'];
  const both = (first, second) => ({
    output: `${first.output}\n${second.output}`,
    files: { ...second.files, ...first.files },
  });

  it('believes both when they pass, and lets neither cover for the other', () => {
    for (const first of FIRST) {
      for (const second of FIRST.filter((name) => name.slice(0, 4) !== first.slice(0, 4))) {
        const pair = (one, other) => both(recorded(first, one), recorded(second, other));
        const label = `${first} && ${second}`;
        expect(judge(recorded(first, 'wrong'), pair('right', 'right')), label).toBeNull();
        expect(judge(pair('right', 'wrong'), pair('right', 'right')), label).toBeNull();
        expect(judge(recorded(first, 'wrong'), pair('skips', 'right')), label).toBeTypeOf('string');
        expect(judge(pair('right', 'wrong'), pair('right', 'skips')), label).toBeTypeOf('string');
      }
    }
  });
});
