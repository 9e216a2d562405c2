import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import * as z from 'zod';
import { readExperiment } from '../../src/experiments/ab/file.ts';
import { experimentKey } from '../../src/experiments/ab/plan.ts';
import { readMeasureFile } from '../../src/experiments/measure/file.ts';
import { appendRecord, readRecords } from '../../src/journal/records.ts';
import { loadTeam } from '../../src/team/load.ts';
import { Scratch } from '../support/scratch.ts';

const scratch = new Scratch({ 'short.md': 'short\n', '.claude-team.json': '{}' });
afterAll(() => scratch.remove());
const { team } = loadTeam(scratch.root);

function saved(text: string) {
  scratch.write({ 'lab/x.yaml': text });
  return join(scratch.root, 'lab/x.yaml');
}
const readAb = (text: string) => readExperiment(saved(text), scratch.root, team);

test.each([
  ['', /top level: expected a mapping/],
  ['control: {}', /test: expected a mapping/],
  ['control: {}\ntest: { stratgy: map }', /test: there is no key "stratgy". The keys are strategy/],
  ['control: {}\ntest: { strategy: best }', /test\.strategy: .*"best"/],
  ['control: {}\ntest: { strategy: command }', /test\.strategy: .*context\.command/],
  ['control: { agent: nobody }\ntest: {}', /control\.agent: There is no agent "nobody"/],
  ['control: {}\ntest: { files: { CLAUDE.md: gone.md } }', /test\.files\.CLAUDE\.md: Cannot read .*gone\.md/],
  ['control: {}\ntest: { files: { a/../../b: null } }', /inside the repository/],
  ['control: {}\ntest: { files: { .git/config: short.md } }', /inside the repository/],
  ['control: {}\ntest: { files: { ./.claude-team.json: short.md } }', /cannot replace it/],
  ['control: {}\ntest: {}\nrepetitions: 0', /repetitions: .*found 0/],
  ['control: {}\ntest: {}\ntasks: []', /tasks: expected "passing"/],
])('an A/B file is refused with the entry: %j', (text, message) => {
  expect(() => readAb(text)).toThrow(message);
});

test("trials are reused for more repetitions, and not once an arm's file has changed", () => {
  const keyOf = (more = '') =>
    experimentKey(readAb(`control: {}\ntest: { files: { CLAUDE.md: short.md } }\n${more}`), team, scratch.root);
  const key = keyOf();
  expect(keyOf('repetitions: 9\ntasks: [F01]\nbudgetUsd: 5\nprimaryMetric: costpersuccess')).toBe(key);
  scratch.write({ 'short.md': 'shorter\n' });
  expect(keyOf()).not.toBe(key);
});

test.each([
  ['runs: 2', /needs one of .* and has none/],
  ['prompt: a\nfeature: F01', /has prompt and feature/],
  ['prompt: a\nruns: 51', /runs: .*50/],
  ['prompt: a\ntimeoutSeconds: 421', /timeoutSeconds: .*420/],
  ['prompt: a\nwrapper: { sections: [ok, "("] }', /wrapper\.sections\[1\]: Invalid regular expression/],
  ['prompt: a\nmeasures: { images: {} }', /measures\.images: expected either regex or command/],
  ['prompt: a\nmeasures: { headings: { regex: a } }', /measures: these names are taken/],
  ['prompt: a\nkeywords: [a, " "]', /keywords\[1\]/],
])('a measure file is refused with the entry: %j', (text, message) => {
  expect(() => readMeasureFile(saved(text))).toThrow(message);
});

test('a list may be its one item, be that a number, or be left empty', () => {
  expect(readMeasureFile(saved('prompt: a\nkeywords: 2024\nmodels:'))).toMatchObject({
    keywords: ['2024'],
    models: [],
  });
  expect(readAb('control: {}\ntest: {}\ntasks: 7').tasks).toEqual(['7']);
  expect(readAb('control: {}\ntest: {}').tasks).toBeNull();
});

test('a line that a crash cut short costs no other record', () => {
  const path = join(scratch.base, 'rows.jsonl');
  appendRecord(path, { n: 1 });
  appendFileSync(path, '{"n":');
  appendRecord(path, { n: 3 });
  expect([...readRecords(path, z.object({ n: z.number() }))]).toEqual([{ n: 1 }, { n: 3 }]);
});
