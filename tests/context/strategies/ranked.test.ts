import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { repo } from '../../support/repo.ts';
import { Scratch } from '../../support/scratch.ts';
import { contextOf } from './support.ts';

describe('signals', () => {
  const filler = Array.from({ length: 2000 }, (_, line) => `step(${line});\n`).join('');
  const scratch = new Scratch({
    'README.md': '# Shop\nThe rate limit, the invoice and the cart.\n',
    'src/throttle.py': 'def apply_rate_limit(request):\n    pass\n',
    'src/prices.py': '# The tax rate has no upper limit.\n',
    'src/auth.ts': 'export const a = 1;\n',
    'src/cart.ts': '// 计算购物车总价\n',
    'src/order.ts': '// Пересчитывает цену заказа\n',
    'src/big.ts': `${filler}export function voidInvoice() {}\n${filler}`,
    'src/engine.ts': 'export const run = 1;\n',
    'tests/cart.test.ts': '// cart\n',
  });
  afterAll(() => scratch.remove());

  test.each([
    ['Lower the rate limits', 'src/throttle.py', 'defines apply_rate_limit'],
    ['applyRateLimit is off by one', 'src/throttle.py', 'defines apply_rate_limit'],
    ['Require authentication', 'src/auth.ts', 'its name starts like "authentication"'],
    ['购物车为空时显示提示', 'src/cart.ts', 'mentions "购物", "物车"'],
    ['Цены заказов округляются', 'src/order.ts', 'mentions "цены", "заказов"'],
    ['Explain the rate limit in README.md.', 'README.md', 'the feature names it'],
  ])('%s', async (behavior, path, reason) => {
    const { files } = await contextOf(scratch, behavior);
    expect(files[0]).toMatchObject({ path, reason: expect.stringContaining(reason) });
  });

  test('nothing is listed without a reason', async () => {
    expect(await contextOf(scratch, 'Zebras')).toMatchObject({ files: [], text: '', tokens: 0 });
  });

  test('a big file is shown where it matches', async () => {
    const { files, text } = await contextOf(scratch, 'Void an invoice');
    expect(files[0]).toMatchObject({ path: 'src/big.ts', lines: [[1998, 2011]] });
    expect(text).toContain('Lines 1998-2011:\n```\nstep(1997);');
  });

  test("what the verifier imports comes first, and the verifier's own file is left out", async () => {
    const verifierFiles = [{ path: 'tests/cart.test.ts', text: "import { go } from '../src/engine.js';\n" }];
    const { files, paths } = await contextOf(scratch, 'An empty cart has no invoice', { verifierFiles });
    expect(files[0]).toMatchObject({ path: 'src/engine.ts', reason: 'the verifier imports it' });
    expect(paths).not.toContain('tests/cart.test.ts');
  });

  test('notes and the verification command count', async () => {
    const { paths } = await contextOf(scratch, 'Zebras', { notes: ['See the tax'], verification: 'node src/auth.ts' });
    expect(paths.sort()).toEqual(['src/auth.ts', 'src/prices.py']);
  });
});

test('history counts through renames, and only up to the commit', async () => {
  const scratch = repo({ 'a.ts': 'one\n', 'b.ts': 'two\n' });
  const start = scratch.git('rev-parse', 'HEAD');
  const fix = scratch.commit({ 'a.ts': 'three\n' }, 'Fix daylight saving');
  scratch.git('mv', 'a.ts', 'c.ts');
  scratch.git('commit', '-qm', 'Move');
  scratch.commit({ 'b.ts': 'four\n' }, 'Tidy');
  const { files } = await contextOf(scratch, 'Daylight ends early');
  expect(files.map(({ path, reason }) => [path, reason.split(';')[0]])).toEqual([
    ['c.ts', `changed by ${fix.slice(0, 8)}, a commit about "daylight"`],
    ['b.ts', 'changed within the last 20 commits'],
  ]);
  expect((await contextOf(scratch, 'Daylight ends early', { commit: start })).files).toEqual([]);
});

test('a shallow bare clone is enough', async () => {
  const scratch = repo();
  scratch.commit({ 'refund.ts': 'one\n' });
  const cwd = join(scratch.base, 'bare');
  scratch.git('clone', '-q', '--bare', '--depth=1', `file://${scratch.root}`, cwd);
  expect((await contextOf(scratch, 'Refund', { git: { cwd } })).paths).toEqual(['refund.ts']);
});

test('the cache is reused, follows the commit, and survives damage and two writers', async () => {
  const scratch = repo({ 'a.md': 'refund\n', 'b.md': 'other\n' });
  const terms = join(scratch.base, 'cache', 'terms');
  const [first, second] = await Promise.all([contextOf(scratch, 'Refund'), contextOf(scratch, 'Refund')]);
  expect([first.paths, second.paths]).toEqual([['a.md'], ['a.md']]);
  const { ino, size } = statSync(terms);
  await contextOf(scratch, 'Other');
  expect(statSync(terms).ino).toBe(ino);

  writeFileSync(terms, readFileSync(terms).fill(7, 24, 60));
  truncateSync(join(scratch.base, 'cache', 'history'), 10);
  expect(await contextOf(scratch, 'Refund')).toEqual(first);

  scratch.commit({ 'a.md': 'other\n', 'b.md': 'refund\n' });
  expect((await contextOf(scratch, 'Refund')).paths).toEqual(['b.md']);
  expect(statSync(terms).size).toBe(size);
  expect((await contextOf(scratch, 'Refund', { cacheDir: terms })).paths).toEqual(['b.md']);
});
