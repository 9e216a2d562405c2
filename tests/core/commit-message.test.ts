import { expect, test } from 'vitest';
import { closingPhrases, commitMessage } from '../../src/core/view/commit-message.ts';

const messageFor = (behavior: string, more = {}) =>
  commitMessage({ id: 'F01', kind: 'fix', behavior, verification: 'check', ...more }, '{id}: {behavior}');

test('a behaviour that a person typed closes the issue that it names', () => {
  expect(closingPhrases(messageFor('An empty name exits 2, fixes #12'))).toEqual(['fixes #12']);
});

test('a behaviour from a task list links to issues and closes none', () => {
  const behavior = 'Fixes #12\nCloses: acme/shop#3, resolved GH-4 and fix https://github.com/acme/shop/issues/5';

  const message = messageFor(behavior, { origin: {} });

  expect(message).toMatch(/^F01: Fixes \(#12\)\n/);
  expect(message).toContain('Closes: (acme/shop#3), resolved (GH-4) and fix (https://github.com/acme/shop/issues/5)');
  expect(closingPhrases(message)).toEqual([]);
});

test("nor does it close one with the subject's own keyword", () => {
  const spec = { id: 'F01', kind: 'fix', behavior: '#12 is wrong', verification: 'check', origin: {} };

  expect(commitMessage(spec, '{kind}: {behavior}')).toMatch(/^fix: \(#12\) is wrong\n/);
});

test('a subject that is cut inside a number closes no other issue', () => {
  const message = messageFor(`${'x'.repeat(84)} fixes #12345`);

  expect(message).toContain('fixes (#12)…');
  expect(closingPhrases(message)).toEqual(['fixes #12345']);
});
