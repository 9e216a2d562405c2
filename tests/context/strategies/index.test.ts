import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { repo } from '../../support/repo.ts';
import { Scratch } from '../../support/scratch.ts';
import { contextOf } from './support.ts';

const STRATEGIES = ['map', 'ranked', 'command'] as const;
const LEAK = 'export function refundLeak() {}\n';

test('none does not even need a repository', async () => {
  const context = await contextOf(repo({}), 'Refund', { strategy: 'none', git: { cwd: '/nowhere' } });
  expect(context).toMatchObject({ strategy: 'none', tokens: 0, files: [], text: '' });
});

describe('what may be shown', () => {
  const scratch = new Scratch({
    '.gitignore': 'out/\n*.local.ts\n!kept.local.ts\n',
    '.gitattributes': 'api/** linguist-generated\n',
    'src/.gitignore': 'private.ts\n',
    'src/refund.ts': 'export function refund() {}\n',
    'kept.local.ts': 'export const refund = 1;\n',
    'out/refund.ts': LEAK,
    'refund.local.ts': LEAK,
    'src/private.ts': LEAK,
    'excluded.ts': LEAK,
    'api/refund.ts': LEAK,
    '.env': LEAK,
    '.ctxd/refund.ts': LEAK,
    'vendor/refund.ts': LEAK,
    'tests/hidden.test.ts': LEAK,
    'tests/held/refund.test.ts': LEAK,
    'src/binary.ts': `${LEAK}\0`,
    'src/huge.ts': LEAK.repeat(40_000),
    'src/signing.ts': `${LEAK}// -----BEGIN RSA ${'PRIVATE'} KEY-----\n`,
  });
  afterAll(() => scratch.remove());
  symlinkSync('.env', join(scratch.root, 'refund-link.ts'));
  scratch.write({ ':odd 名前.ts': 'export const refund = 2;\n' });
  scratch.git('add', '.');
  scratch.git('commit', '-qm', 'Link the refund');
  writeFileSync(join(scratch.root, '.git/info/exclude'), 'excluded.ts\n');
  scratch.write({ 'src/refund.ts': LEAK, 'src/untracked.ts': LEAK, '.gitignore': '' });

  test.each(STRATEGIES)('%s shows allowed files only, as the commit has them', async (strategy) => {
    const { paths, text } = await contextOf(scratch, 'refund leak', {
      strategy,
      command: 'git -c core.quotePath=false ls-files -co; echo ../home/.gitconfig',
      hiddenPaths: ['./tests/hidden.test.ts', 'tests/held/'],
      git: { cwd: join(scratch.root, '.git'), env: scratch.env },
    });
    const shown = paths.filter((path) => !path.includes('.git'));
    expect(shown.sort()).toEqual([':odd 名前.ts', 'kept.local.ts', 'src/refund.ts']);
    expect(text).not.toContain('refundLeak');
  });
});

describe('the budget', () => {
  const source = (file: number) =>
    Array.from({ length: 150 }, (_, line) => `export function refund${file}x${line}() { /* 退款 \`\`\`\` */ }\n`).join(
      '',
    );
  const scratch = new Scratch(Object.fromEntries([...Array(12).keys()].map((n) => [`src/f${n}.ts`, source(n)])));
  afterAll(() => scratch.remove());

  test.each(STRATEGIES)('%s keeps to it', async (strategy) => {
    for (const tokens of [0, 40, 300, 4000]) {
      const context = await contextOf(scratch, 'refund', { strategy, tokens, command: 'git ls-files' });
      expect(context.tokens).toBeLessThanOrEqual(tokens);
      expect(context.files.reduce((sum, file) => sum + file.tokens, 0)).toBeLessThanOrEqual(tokens);
      for (const path of context.paths) expect(context.text).toContain(path);
      if (tokens === 4000) expect(context.files.length).toBeGreaterThanOrEqual(5);
    }
  });
});
