import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { repo } from '../support/repo.ts';
import { Story } from '../support/story.ts';

describe('bad input exits 2, names its cause and changes nothing', () => {
  const story = new Story();
  beforeAll(async () => {
    await story.add('F01');
    await story.add('F02', '--after', 'F01');
  });
  afterAll(() => story.remove());

  test.each([
    [['add', 'x', '--id', 'f01'], 'The id F01 is already taken'],
    [['add', 'x', '--id', '../x'], '"../x" is not a valid id'],
    [['add', ' '], 'The behaviour is empty'],
    [['add', 'x', '--agent', 'mason'], 'no agent "mason". Use one of planner, worker, critic'],
    [['add', 'x', '--after', 'F09'], 'no feature "F09"'],
    [['add', 'x', '--id', 'self', '--after', 'self'], 'cycle: self → self'],
    [['add', 'x', '--pin', 'tests/gone.js'], 'Cannot pin tests/gone.js'],
    [['add', 'x', '--pin', '../notes'], 'inside the repository'],
    [['add', 'x', '--expect', '('], '--expect takes a regular expression'],
    [['add', 'x', '--kind', 'errand'], "'errand' is invalid"],
    [['add', 'x', '--priority', 'high'], "'high' is invalid"],
    [['edit', 'F01', '--after', 'F02'], 'cycle: F01 → F02 → F01'],
    [['edit', 'F01'], 'Say what to change'],
    [['remove', 'F01'], 'F01 is a prerequisite of F02'],
    [['retry', 'F01'], 'F01 is not_started, not blocked'],
    [['approve', 'F01'], 'has nothing to approve'],
    [['show', 'F09'], 'There is no feature "F09"'],
    [['doktor'], 'Did you mean doctor?'],
  ])('%j', async (args, cause) => {
    const before = story.read('.git/ctxd/journal.jsonl');
    const { code, stdout, stderr } = await story.ctxd(...args);
    expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: '', stderr: expect.stringContaining(cause) });
    expect(story.read('.git/ctxd/journal.jsonl')).toBe(before);
  });
});

test.each([
  ['{\n  "agents": [\n', ['add', 'x'], '.claude-team.json, line 3: not valid JSON'],
  ['{ "limits": { "attempts": "three" } }', ['start', '-d'], 'limits.attempts'],
  ['{ "roles": { "worker": "mason" } }', ['run'], 'roles.worker is "mason"'],
])('the broken team file %j stops %j', async (text, args, cause) => {
  const scratch = repo({ '.claude-team.json': text });
  expect(await scratch.ctxd(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(cause) });
  expect(scratch.has('.git/ctxd/journal.jsonl')).toBe(false);
});

test.each([['init'], ['add', 'x'], ['run']])('%s needs a repository with a commit', async (...args) => {
  const scratch = repo({});
  expect(await scratch.ctxd(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('has no commit yet') });
  expect(scratch.has('.claude-team.json')).toBe(false);
  rmSync(join(scratch.root, '.git'), { recursive: true });
  expect(await scratch.ctxd(...args)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is not in a git repository'),
  });
});
