import { expect, test } from 'vitest';
import { firstTarget } from '../../src/team/first-target.ts';
import { repo } from '../support/repo.ts';

test('before its first use, ctxd would take the branch in the team file, or else the one checked out', async () => {
  const project = repo();
  const withTeam = (text: string) => {
    project.write({ '.claude-team.json': text });
    return firstTarget(project.root);
  };
  expect(await firstTarget(project.root)).toBe('main');
  expect(await withTeam('\uFEFF{\r\n// Ours\r\n"targetBranch": "night",\r\n}')).toBe('night');
  expect((await project.json('status')).targetBranch).toBe('night');
  expect(await withTeam('{ "targetBranch": ')).toBeNull();
  expect(await withTeam('{ "targetBranch": null }')).toBe('main');
  project.git('switch', '-q', '--detach');
  expect(await firstTarget(project.root)).toBeNull();
});
