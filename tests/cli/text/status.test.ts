import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { shortText, statusText } from '../../../src/cli/text/status.ts';
import { addSpend } from '../../../src/core/machine/spend.ts';
import { statusView } from '../../../src/core/view/status.ts';
import { repo } from '../../support/repo.ts';
import { feature, night, RUNNING, STOPPED, stateWith } from '../support.ts';

test('status leads with what landed, what it cost and what waits, each with its next command', () => {
  const state = { ...night(), spend: addSpend({}, new Date().toISOString(), [{ usage: { costUsd: 2 } }]) };

  expect(statusText(statusView(state, STOPPED), state)).toMatchInlineSnapshot(`
    "1 of 6 features passing, 1 active, 2 blocked, 2 not started; $1.50.

    1 landed feature needs no look.

    Landed on main, latest first (\`ctxd show F01\`, \`ctxd diff F01\`)
      F01  Behaviour of F01  (aaaaaaaa, 2 attempts, $1.00)

    Cost (\`ctxd stats\` has more)
      $2.00 reported since midnight, with plans, reviews and dispatches

    Blocked
      F02  Behaviour of F02
           manual: Ask legal first (\`ctxd retry F02\` releases it)
      F03  Behaviour of F03
           dependency: It waits for F02, which is blocked. See \`ctxd show F02\`.

    Suggested (\`ctxd approve S01\` queues it, \`ctxd reject S01\` drops it)
      S01  An idea

    Active (\`ctxd watch\` follows it)
      F04  Behaviour of F04  (implement, $0.50)

    Queued
      F06  Behaviour of F06
      F05  Behaviour of F05

    No daemon is running. Start one with \`ctxd start -d\`."
  `);
});

test('a long list is cut, and says where the rest is', () => {
  const state = stateWith(Array.from({ length: 2000 }, (_, index) => feature(`F${index}`)));
  const text = statusText(statusView(state, STOPPED), state);

  expect(text.split('\n').length).toBeLessThan(24);
  expect(text).toContain('and 1990 more; `ctxd watch` lists them all');
});

test.each([
  [night(), RUNNING, '1/6 passing, F04 implement, 2 need you, $1.50'],
  [night(), STOPPED, '1/6 passing, 2 need you, stopped, $1.50'],
  [stateWith([feature('F01', { costUsd: 1, costComplete: false })]), RUNNING, '0/1 passing, at least $1.00'],
  [stateWith([], { pause: { reason: 'auth', message: 'Log in.', until: null } }), RUNNING, 'paused (auth)'],
  [stateWith([]), STOPPED, ''],
])('the short status, case %#', (state, daemon, line) => {
  expect(shortText(statusView(state, daemon))).toBe(line);
});

test('--short is silent outside a repository and before first use, and leaves no trace', async () => {
  const scratch = repo();
  const silent = { code: 0, stdout: '', stderr: '' };

  expect(await scratch.spawn(['status', '--short'], { cwd: scratch.home }).exited).toEqual(silent);
  expect(await scratch.ctxd('--short')).toEqual(silent);
  expect(existsSync(join(scratch.root, '.git', 'ctxd'))).toBe(false);
});
