import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Clone } from '../../src/git/clone.ts';
import { repo } from '../support/repo.ts';

describe('a clone', () => {
  async function lent() {
    const scratch = repo({ 'a.txt': 'one\n', '.gitignore': 'ignored\n', 'lib/b.txt': '' });
    const folder = join(scratch.base, 'clone');
    const setup = { folder, gitDir: join(scratch.root, '.git'), index: `${folder}.index`, env: {} };
    const clone = new Clone({ ...setup, excludes: async () => '' });
    const tree = scratch.git('rev-parse', 'HEAD^{tree}');
    await clone.reset(tree, []);
    clone.lend();
    return { scratch, clone, tree, at: (path: string) => join(folder, path) };
  }

  test('loses whatever a job did to it, however little', async () => {
    const { clone, tree, at } = await lent();
    const deeds = [
      () => writeFileSync(at('a.txt'), 'two\n'),
      () => rmSync(at('a.txt')),
      () => chmodSync(at('a.txt'), 0o755),
      () => writeFileSync(at('ignored'), ''),
      () => mkdirSync(at('lib/empty')),
      () => {
        rmSync(at('a.txt'));
        mkdirSync(at('a.txt'));
        writeFileSync(at('a.txt/inside'), '');
      },
      () => {
        writeFileSync(at('lib/b.txt'), 'closed in');
        chmodSync(at('lib'), 0);
      },
      () => rmSync(at('.'), { recursive: true }),
    ];
    for (const deed of deeds) {
      deed();
      await clone.reset(tree, []);

      expect(readFileSync(at('a.txt'), 'utf8')).toBe('one\n');
      expect(await clone.untracked([], true)).toEqual([]);
      expect((await clone.snapshot([])).tree).toBe(tree);
      clone.lend();
    }
  });

  test('keeps a path only for as long as it is asked to', async () => {
    const { clone, tree, at } = await lent();
    writeFileSync(at('ignored'), '');
    await clone.reset(tree, ['ignored']);
    expect(existsSync(at('ignored'))).toBe(true);

    await clone.reset(tree, []);

    expect(existsSync(at('ignored'))).toBe(false);
  });

  test('goes back from a snapshot, and a restore between two checks does not count as a cleaning', async () => {
    const { clone, tree, at } = await lent();
    writeFileSync(at('new.txt'), '');
    await clone.snapshot([]);
    await clone.reset(tree, []);
    expect(existsSync(at('new.txt'))).toBe(false);

    clone.lend();
    writeFileSync(at('built'), '');
    await clone.restore(tree);
    expect(existsSync(at('built'))).toBe(true);
    await clone.reset(tree, []);

    expect(existsSync(at('built'))).toBe(false);
  });

  test("has a git of its own that is on the job's commit, whatever the last job did to it", async () => {
    const { scratch, clone, at } = await lent();
    for (const content of ['a longer text\n', '', 'third\n']) {
      const commit = scratch.commit({ [content ? 'b.txt' : 'c.txt']: content });
      await clone.reset(commit, []);
      await clone.renewDotGit(commit);

      expect(scratch.git('-C', at('.'), 'rev-parse', 'HEAD')).toBe(commit);
      expect(scratch.git('-C', at('.'), '--no-optional-locks', 'status', '--porcelain')).toBe('');
      expect(existsSync(at('.git/hooks'))).toBe(false);
      expect(scratch.git('-C', at('.'), 'config', 'user.name')).toBe('ctxd');
      mkdirSync(at('.git/hooks'));
      scratch.git('-C', at('.'), 'config', 'user.name', 'evil');
      if (!content) scratch.git('-C', at('.'), 'checkout', '-qb', 'stray');
    }
  });
});
