import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readCases } from '../../../src/experiments/planner-eval/cases.ts';
import { evaluate } from '../../../src/experiments/planner-eval/evaluate.ts';
import { repo } from '../../support/repo.ts';
import { answer, scenario } from '../../support/scenario.ts';
import { CHECKOUT } from '../../support/scratch.ts';

const skills = [{ id: 'x', modelHint: 'cheap' }, { id: 'y' }, { id: 'z' }];
const plan = (...ids: string[]) => ids.map((id) => ({ id }));
const caseOf = (name: string, fields: object = {}) => ({ name, skills, expectedOrder: ['x', 'y', 'z'], ...fields });

function scored(cases: unknown) {
  const scratch = repo({});
  scratch.write({ 'cases.json': JSON.stringify(cases) });
  return evaluate(readCases(join(scratch.root, 'cases.json')).cases);
}

test('the metrics, and the two ways in which they flatter', () => {
  const { summary, cases } = scored([
    caseOf('swapped', { plan: plan('x'), llmPlan: plan('y', 'nobody', 'y', 'x', 'z') }),
    caseOf('empty', { plan: [] }),
    caseOf('half strings', { plan: [{ id: 'x' }, 'y'] }),
    caseOf('no plan'),
  ]);
  expect(cases).toMatchObject([
    { plannedIds: ['y', 'x', 'z'], exactMatch: 0, top1Match: 0, coverage: 1, planCoverage: 1, mrr: 0.5 },
    { plannedIds: ['y', 'z', 'x'], coverage: 1, planCoverage: 0, mrr: 1 / 3, selfScored: false },
    { plannedIds: ['y', 'z', 'x'], planError: expect.stringContaining('not a list') },
    { exactMatch: 1, ndcg: 1, selfScored: true },
  ]);
  // (2 + 3 / log2(3) + 1 / 2) / (3 + 2 / log2(3) + 1 / 2)
  expect(cases[0].ndcg).toBeCloseTo(0.9225, 4);
  expect(summary).toMatchObject({ cases: 4, exactMatch: 0.25, planCoverage: 0.5, selfScored: 1, unusablePlans: 1 });
});

test.each([
  [[], /at least one case/],
  [[caseOf('a'), caseOf('b', { expectedOrder: 'x' })], /case 2 \("b"\).*\n.*expectedOrder/],
  [[caseOf('a', { skills: [{ name: 'no id' }] })], /skills\[0\]\.id/],
  [[caseOf('a', { expectedOrder: ['x', 'x'] })], /"x" twice/],
  [[caseOf('a'), caseOf('a')], /two cases are named "a"/],
  [[null], /case 1/],
])('bad cases are refused by name: %#', (cases, message) => {
  expect(() => scored(cases)).toThrow(message);
});

const REFERENCE = join(CHECKOUT, '../shared/planner-eval');

test.skipIf(!existsSync(REFERENCE))("it agrees with river-reviewer's evaluator", () => {
  const of = (name: string) => evaluate(readCases(join(REFERENCE, name)).cases);
  const expected = JSON.parse(readFileSync(join(REFERENCE, 'expected.json'), 'utf8'));
  expect({ 'cases.json': of('cases.json'), 'edge-cases.json': of('edge-cases.json') }).toMatchObject(expected);
  expect(of('cases.json').summary.ndcg).toBeCloseTo(0.9299, 4);
});

test('the script scores the shipped cases', () => {
  const { stdout } = spawnSync(process.execPath, [join(CHECKOUT, 'scripts/evaluate-planner.mjs')], {
    encoding: 'utf8',
  });
  expect(stdout).toMatch(/mean of 7 cases +0\.571 +0\.714 +1\.000 +0\.762/);
  expect(stdout).toContain('even an empty plan gets 1');
});

test('live answers are recorded, survive a usage limit, are replayed for free, and are compared case by case', async () => {
  const limit = answer({ error: { kind: 'rate_limit' } });
  const story = scenario({
    agents: { planner: `if grep -q second.js "$PROMPT"; then\n${limit}\nelse\n${answer({ plan: plan('z') })}\nfi` },
  });
  const cases = [
    caseOf('first', { plan: plan('x', 'y', 'z'), context: { changedFiles: ['first.js'] } }),
    caseOf('second', { plan: plan('z', 'y', 'x'), context: { changedFiles: ['second.js'] } }),
  ];
  story.write({ 'cases.json': JSON.stringify(cases) });
  const run = (...flags: string[]) => story.ctxd('eval', 'planner', 'cases.json', ...flags);
  expect((await run('--save', 'before.json')).code).toBe(0);
  expect((await run('--live', '--record', 'cases.json')).code).toBe(2);

  const cut = await run('--live', '--record', 'answers.json');
  expect(cut).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('answered 1 of 2 cases') });
  expect(await run('--replay', 'answers.json')).toMatchObject({ code: 2, stderr: expect.stringContaining('"second"') });
  story.script('planner', answer({ plan: plan('x', 'y', 'z') }));
  expect((await run('--live', '--replay', 'answers.json', '--record', 'answers.json')).code).toBe(0);
  const compared = await run('--replay', 'answers.json', '--compare', 'before.json', '--json');

  expect(story.calls().map(({ agent, task }) => `${agent} ${task}`)).toEqual(Array(3).fill('planner order-skills'));
  expect(story.calls()[0].prompt).not.toContain('expectedOrder');
  const { summary, comparison } = JSON.parse(compared.stdout);
  expect(compared.code).toBe(3);
  expect(summary.exactMatch).toBe(0.5);
  expect(comparison.worse).toContainEqual({ name: 'first', metric: 'exactMatch', before: 1, after: 0 });
  expect(comparison.better).toContainEqual({ name: 'second', metric: 'exactMatch', before: 0, after: 1 });
});
