import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runExperiment } from '../../../src/experiments/run.ts';
import { git } from '../../../src/git/git.ts';
import { loadTeam } from '../../../src/team/load.ts';
import { repo, repositoryOf } from '../../support/repo.ts';

test('a scratch folder forgets later commits and what a crash left, and two trials at once get one each', async () => {
  const scratch = repo({ 'a.txt': 'first\n', '.claude-team.json': '{ "workspace": { "setup": "cp a.txt built" } }' });
  const [first, second] = [scratch.git('rev-parse', 'HEAD'), scratch.commit({ 'a.txt': 'second\n' })];
  const source = repositoryOf(scratch);
  const { project } = source;
  const outer = { project, repo: source, ...loadTeam(scratch.root), hiddenPaths: [], runs: [], log: { report() {} } };
  const look = async (_job, head: string, context) => {
    const { folder } = context.work;
    await context.work.open({ head, tree: await context.repo.objects.treeOf(head) }, context);
    const objects = await git({ cwd: folder }, ['cat-file', '--batch-all-objects', '--batch']);
    return { folder, built: readFileSync(join(folder, 'built'), 'utf8'), knowsSecond: objects.includes('second') };
  };
  const trial = (base: string) =>
    runExperiment(
      {
        task: 'trial',
        agent: 'worker',
        files: [],
        replay: { gates: { static: [], integration: [], e2e: [] }, base, spec: { pins: [] } },
      },
      outer,
      look,
    );

  const leftover = join(project.stateDir, 'lab/trial-1/bench/leftover');
  mkdirSync(join(leftover, '..'), { recursive: true });
  writeFileSync(leftover, '');
  expect(await trial(second)).toMatchObject({ built: 'second\n', knowsSecond: true });
  expect(existsSync(leftover)).toBe(false);

  const both = await Promise.all([trial(first), trial(first)]);
  expect(both).toMatchObject(Array(2).fill({ built: 'first\n', knowsSecond: false }));
  expect(both[0].folder).not.toBe(both[1].folder);
});
