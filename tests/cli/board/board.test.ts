import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { renderToString } from 'ink';
import { createElement } from 'react';
import stringWidth from 'string-width';
import { expect, onTestFinished, test, vi } from 'vitest';
import { actionFor } from '../../../src/cli/board/actions.ts';
import { Board } from '../../../src/cli/board/board.ts';
import { listItems } from '../../../src/cli/board/items.ts';
import { Feed } from '../../../src/cli/board/live.ts';
import { Pager } from '../../../src/cli/board/pager.ts';
import { Screen } from '../../../src/cli/board/screen.tsx';
import { statusView } from '../../../src/core/view/status.ts';
import { feature, night, RUNNING, SINCE, STOPPED, stateWith } from '../support.ts';

const ESCAPES = '\x1b]0;title\x07\x1b[2J\x1b]52;c;aGk=\x07\x9b5m\x1bPq\x1b\\';

function boardOf(state, { daemon = RUNNING, width = 80, height = 24, activity = [], remote = undefined } = {}) {
  vi.setSystemTime(Date.parse(SINCE) + 65_000);
  onTestFinished(() => void vi.useRealTimers());
  const feed = new Feed();
  for (const each of activity) feed.add(each);
  const live = { repository: 'shop', state, status: statusView(state, daemon, remote), feed, recent: [] };
  const board = new Board(null, live, { size: () => ({ width, height }), redraw() {}, quit() {} });
  const rows = () => renderToString(createElement(Screen, board.render()), { columns: width }).split('\n');
  return {
    rows,
    live,
    board,
    text: () =>
      rows()
        .map((row) => stripVTControlCharacters(row).trimEnd())
        .join('\n'),
    press(...keys: string[]) {
      for (const key of keys) board.press(key.length > 1 ? { name: key } : { sequence: key });
    },
  };
}

test('what needs the user comes first, then the active feature and its agent, then the rest', () => {
  const activity = [
    { type: 'tool', name: 'Edit', detail: 'src/cart.js' },
    { type: 'text', text: 'Now the totals.' },
    { type: 'text', text: '{"status":"done"}' },
  ];

  expect(boardOf(night(), { activity }).text()).toMatchInlineSnapshot(`
    " ctxd  shop → main                                1/6 passing, $1.50  ● running
    ─ Needs you (2) ────────────────────────────────────────────────────────────────
    ❯ F02  ✗ blocked    Behaviour of F02
        manual: Ask legal first (\`ctxd retry F02\` releases it)
      S01  ? suggested  An idea
    ─ Now ──────────────────────────────────────────────────────────────────────────
      F04  Behaviour of F04
      prove › [implement] › verify › review › land   1:05 in all, $0.50 so far
      Worker (spare), attempt 2, 1:05
      > Edit src/cart.js
      Now the totals.



    ─ Features ─────────────────────────────────────────────────────────────────────
      F04  ▸ implement  Behaviour of F04                                      $0.50
      F06  · queued     Behaviour of F06
      F05  · queued     Behaviour of F05
      F03  ✗ blocked    Behaviour of F03                                  after F02
      F01  ✓ passing    Behaviour of F01                2 attempts  $1.00  aaaaaaaa



     ↑↓ move  enter open  r retry  n note  p pause  / find  d diff  ? help  q quit"
  `);
});

test('a pause says why and until when', () => {
  const pause = { reason: 'rate_limit', message: 'worker has hit its limit.', until: '2027-01-05T11:00:00Z' };

  expect(boardOf({ ...night(), pause }).text()).toMatch(
    /^.*● paused\n─ Paused \(rate_limit\) until .*:00 ─+ in 1:58:55 ─\n {2}worker has hit its limit\./,
  );
});

test('a daemon that waits out a full disk is not shown as running', () => {
  const daemon = { ...RUNNING, stalled: 'No space left.' };

  expect(boardOf(night(), { daemon }).text()).toMatch(
    /^.*● stalled\n─ Paused \(infrastructure\) ─+\n {2}No space left\./,
  );
});

test('a job that nobody runs is not shown as running', () => {
  const stopped = boardOf(night(), { daemon: STOPPED }).text();
  const waiting = boardOf(night(), { remote: { workers: [], waitingFor: 'worker' } }).text();

  expect(stopped).toContain('No daemon is running');
  expect(waiting).toContain('Waiting for a remote worker');
  expect(stopped + waiting).not.toContain('attempt 2');
});

test('any text fills any screen exactly, and none of its escape sequences gets out', () => {
  const words = ['한글', '日本語', '👨‍👩‍👧', '🎉', 'e\u0301', '\t', '\n', '\r', ' ', 'word', 'x'.repeat(90), ESCAPES];
  const texts = fc.array(fc.constantFrom(...words), { maxLength: 30 }).map((parts) => parts.join(''));
  const sizes = fc.record({ width: fc.integer({ min: 1, max: 200 }), height: fc.integer({ min: 1, max: 60 }) });
  const property = fc.property(texts, sizes, fc.constantFrom('j', 'n', '?'), (text, size, key) => {
    const state = { ...night(), pause: { reason: 'setup', message: text, until: null } };
    const status = { state: 'blocked', reason: 'stuck', message: text };
    state.features.set('F02', feature('F02', { status }, { behavior: text }));
    const activity = [
      { type: 'text', text },
      { type: 'tool', name: text, detail: text },
      { type: 'check', stage: 'static', command: text },
      { type: 'output', text },
    ];
    const { board, press, rows } = boardOf(state, { ...size, activity });
    press(key);
    board.paste(text);

    const bare = rows();

    expect(bare).toHaveLength(size.height);
    expect(bare.join('')).not.toMatch(/\p{Cc}/u);
    expect(Math.max(...bare.map((row) => stringWidth(row)))).toBeLessThanOrEqual(size.width);
  });
  fc.assert(property, { seed: 6, numRuns: 60 });
});

test('among 2,000 features the cursor stays in sight, and finds by id or by words', () => {
  const { text, press } = boardOf(stateWith(Array.from({ length: 2000 }, (_, index) => feature(`F${index + 1}`))));

  press('end');
  expect(text()).toMatch(/-2000 of 2000 ─[\s\S]*❯ F2000/);
  press('up', 'k');
  expect(text()).toContain('❯ F1998');
  press('/', ...'f150', 'enter');
  expect(text()).toMatch(/11 features with "f150"[\s\S]*❯ F150 /);
  press('escape');
  expect(text()).toMatch(/of 2000 ─[\s\S]*❯ F150 /);
});

test('the cursor stays with its feature when rows move', () => {
  const { live, text, press } = boardOf(night());
  press('j', 'j', 'j');
  expect(text()).toContain('❯ F06');

  live.state.features.set('F06', feature('F06', { status: { state: 'blocked', reason: 'stuck', message: 'Twice.' } }));
  live.status = statusView(live.state, RUNNING);

  expect(text()).toMatch(/❯ F06.*\n +stuck: Twice\./);
});

test('a key that does not apply says so', () => {
  const { text, press } = boardOf(night());
  press('end', 'r');

  expect(text()).toContain('"retry" does not apply to F01 (passing).');
});

test('each check shows as it runs, and then shrinks to its verdict', () => {
  const feed = new Feed();
  feed.add({ type: 'check', stage: 'static', command: 'lint' });
  feed.add({ type: 'output', text: 'all clean\n' });
  feed.add({ type: 'checked', command: 'lint', red: null, durationMs: 300 });
  feed.add({ type: 'check', stage: 'verifier', command: 'test' });
  for (const text of ['one\ntwo\n10%\r', '20%\n\x1b[3', '1mnot ok']) feed.add({ type: 'output', text });

  expect(feed.lines(5)).toEqual([
    '✓ static      lint  300ms',
    '▸ verifier    test',
    '  | 10%',
    '  | 20%',
    '  | not ok',
  ]);
  feed.add({ type: 'checked', command: 'test', red: 'exited with code 1', durationMs: 20 });
  expect(feed.lines(4)[0]).toBe('✗ verifier    test  20ms  exited with code 1');
});

test('a page opened at its end keeps up with it, until it is scrolled back', () => {
  const pager = new Pager('end');
  const lastRow = (length: number) => {
    pager.show(Array.from({ length }, (_, index) => `line ${index + 1}`));
    return pager.render('log', { width: 40, height: 5 }).at(-1);
  };

  expect([lastRow(10), lastRow(20)]).toEqual([' line 10', ' line 20']);
  pager.scroll(-1);
  expect(lastRow(30)).toBe(' line 19');
});

test('what is worth a look stands above the rest with its reasons, and f queues the finding that is asked for', () => {
  const finding = { priority: 'P2', title: `Tokens never expire${ESCAPES}`, file: 'auth.js', line: 3, body: '' };
  const landed = (id, concerns) => feature(id, { status: { state: 'passing', since: SINCE }, commit: 'a', concerns });
  const state = stateWith([landed('F01', []), landed('F02', [{ kind: 'finding', finding }])]);
  const { text, press, live } = boardOf(state);

  expect(text()).toMatch(
    /Worth a look: 1 landed feature; 1 needs no look.*\n❯ F02.*\n +Finding 1: \[P2\] Tokens never.*\n─ Now/,
  );
  press('f');
  expect(text()).toContain('Queue a fix for the gravest finding of F02?');
  const { command } = actionFor('f', listItems(live.status, '').looks[0]);
  expect(['', '2', 'n'].map(command)).toEqual([{ op: 'fix', id: 'F02' }, { op: 'fix', id: 'F02', finding: 2 }, null]);
  press('escape', 'down', 'f');
  expect(text()).toContain('"fix" does not apply to F01');
});
