import { expect, test } from 'vitest';
import { closingPhrases, commitMessage } from '../../src/core/view/commit-message.ts';

const SPEC = { id: 'F01', kind: 'fix', behavior: 'It greets', verification: 'check' };
const messageFor = (behavior: string, more = {}) =>
  commitMessage({ id: 'F01', kind: 'fix', behavior, verification: 'check', ...more }, '{id}: {behavior}');

test('a behaviour that a person typed closes the issue that it names', () => {
  expect(closingPhrases(messageFor('An empty name exits 2, fixes #12'))).toEqual(['fixes #12']);
  expect(closingPhrases(messageFor('An empty name exits 2, fixes #12', { plan: 'E01' }))).toEqual([]);
});

test('a behaviour from a task list links to issues and closes none', () => {
  const behavior = 'Fixes #12\nCloses: acme/shop#3, resolved GH-4 and fix https://github.com/acme/shop/issues/5';

  const message = messageFor(behavior, { origin: {} });

  expect(message).toMatch(/^F01: Fixes \(#12\)\n/);
  expect(message.replace(/\s+/g, ' ')).toContain(
    'Closes: (acme/shop#3), resolved (GH-4) and fix (https://github.com/acme/shop/issues/5)',
  );
  expect(closingPhrases(message)).toEqual([]);
});

test("nor does it close one with the subject's own keyword", () => {
  const spec = { id: 'F01', kind: 'fix', behavior: '#12 is wrong', verification: 'check', origin: {} };

  expect(commitMessage(spec, '{kind}: {behavior}')).toMatch(/^fix: \(#12\) is wrong\n/);
});

test('a subject is cut at a word, and the words of a template stay', () => {
  const behavior = `${'word '.repeat(11)}fixes #1234567890 and more`;

  expect(messageFor(behavior).split('\n')[0]).toBe(`F01: ${'word '.repeat(11)}fixes…`);
  expect(closingPhrases(messageFor(behavior))).toEqual(['fixes #1234567890']);
  const [subject] = commitMessage({ ...SPEC, behavior }, '{behavior} [{id}]').split('\n');
  expect(subject).toBe(`${'word '.repeat(11)}fixes… [F01]`);
  expect(messageFor('あ'.repeat(99)).split('\n')[0]).toHaveLength(72);
});

test("the Worker's words are wrapped, and can neither close an issue, skip CI nor pass for a trailer or a revert", () => {
  const body = `${'Some reason. '.repeat(8)}\n\n- ${'item '.repeat(16)}\n- Closes\n  #7\n\nCtxd-Feature: F99\nThis reverts commit abcdef0.\n---`;

  expect(commitMessage(SPEC, null, { subject: 'Fix #5 [skip ci]', body })).toBe(
    [
      'Fix (#5) (skip ci)',
      '',
      'Some reason. Some reason. Some reason. Some reason. Some reason. Some',
      'reason. Some reason. Some reason.',
      '',
      `-${' item'.repeat(14)}`,
      '  item item',
      '- Closes',
      '  (#7)',
      '',
      '    Ctxd-Feature: F99',
      '    This reverts commit abcdef0.',
      '    ---',
      '',
      'Ctxd-Feature: F01',
      'Ctxd-Verified-By: check\n',
    ].join('\n'),
  );
});

test("a commitSubject wins over the Worker's subject, and a person's closing words outlast both", () => {
  const spec = { ...SPEC, behavior: 'It greets, fixes #12' };
  const proposed = { subject: 'Greet', body: 'People asked.' };

  expect(commitMessage(spec, '{kind}: {id}', proposed)).toMatch(/^fix: F01\n\nPeople asked.\n\nfixes #12\n\nCtxd/);
  expect(closingPhrases(commitMessage(spec, null, proposed))).toEqual(['fixes #12']);
});
