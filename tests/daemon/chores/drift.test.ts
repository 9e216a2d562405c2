import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readDriftRuns } from '../../../src/insight/drift/trend.ts';
import { answer, BUILDS_IT, happened, scenario } from '../../support/scenario.ts';

const NAMES = ['a', 'b', 'c', 'd', 'e', 'f', 'g'];
const RULES = '# Rules\n\nWrite tests.\n\nKeep files small.\n\nName things well.\n\n';
const FILES = {
  ...Object.fromEntries(NAMES.map((name) => [`src/${name}.js`, `export const ${name} = '${name.repeat(40)}';\n`])),
  'src/index.js': '// Stays.\n',
  'CLAUDE.md': RULES + NAMES.map((name) => `- See \`src/${name}.js\`.\n`).join(''),
};
const notify = { command: 'test $CTXD_EVENT != drift || echo "$CTXD_MESSAGE" >> "$NOTES/drift"' };

const runsOf = (story) => readDriftRuns(join(story.root, '.git', 'ctxd'));
const branchesOf = (story) => story.git('for-each-ref', '--format=%(refname:short)', 'refs/heads/ctxd-*');

/** Moves `a` to `e`, which git can follow, and deletes `f` and `g`, which only an agent can put right. */
function reorganise(story) {
  story.write({ 'lib/index.js': '// New.\n' });
  story.git('mv', ...NAMES.slice(0, 5).map((name) => `src/${name}.js`), 'lib');
  story.git('rm', '-q', 'src/f.js', 'src/g.js');
  story.git('add', 'lib');
  story.git('commit', '-qm', 'Reorganise');
}

test("quick landings get one check, of the target's tip, and medium drift is told once", async () => {
  const story = scenario({
    files: FILES,
    team: { notify },
    agents: { worker: `${BUILDS_IT}; rm src/$CTXD_FEATURE_ID.js` },
  });
  story.write({ 'CLAUDE.md': 'Not committed, and free of drift.\n' });
  for (const id of ['a', 'b', 'c']) await story.add(id);

  const { drift, stdout } = await story.run();
  expect(runsOf(story)).toMatchObject([{ issues: 3, severity: 'medium' }]);
  expect(drift).toEqual({ severity: 'medium', issues: 3, files: ['CLAUDE.md'], fixBranch: null });
  expect(stdout).toContain('Drift was medium');

  story.commit({ 'CLAUDE.md': `Every line moves down.\n\n${FILES['CLAUDE.md']}` });
  await story.run();
  expect(runsOf(story)).toHaveLength(2);
  expect(story.noted('drift')).toEqual(['Drift is medium: 3 issues in CLAUDE.md. See `ctxd drift`.']);

  story.configure({ drift: { enabled: false } });
  expect((await story.run()).drift).toBeNull();
  expect(runsOf(story)).toHaveLength(2);
});

test('high drift gets one mechanical fix, which stays away once it is turned down', async () => {
  const story = scenario({ files: FILES, team: { notify } });
  reorganise(story);
  const tip = story.git('rev-parse', 'main');
  await story.ok('start', '-d');
  await happened(story, { type: 'drift_seen' });
  const branch = branchesOf(story);
  expect(story.git('rev-parse', 'main', `${branch}^`)).toBe(`${tip}\n${tip}`);
  expect(story.git('show', `${branch}:CLAUDE.md`)).toBe(FILES['CLAUDE.md'].replace(/src(?=\/[a-e])/g, 'lib').trimEnd());
  expect(await story.ok('status')).toContain(`\`ctxd pr --drift\` proposes the fix on ${branch}`);
  await story.ok('stop');

  story.git('mv', 'src/index.js', 'lib/main.js');
  story.git('commit', '-qm', 'Move more');
  story.commit({ 'CLAUDE.md': `${FILES['CLAUDE.md']}- See \`src/index.js\`.\n` });
  expect((await story.run()).drift).toMatchObject({ issues: 8, fixBranch: branch });
  expect(branchesOf(story)).toBe(branch);

  story.git('branch', '-D', branch);
  story.commit({ 'CLAUDE.md': FILES['CLAUDE.md'] });
  expect((await story.run()).drift).toMatchObject({ severity: 'high', fixBranch: null });
  expect(story.noted('drift')).toEqual([expect.stringMatching(/leaves 2 issues/), expect.stringMatching(/still open/)]);
  expect(story.calls()).toEqual([]);
});

const DROP_LINES = "grep -v 'src/[fg]' CLAUDE.md > kept; mv kept CLAUDE.md";

test('an agent fixes the rest, only its edits to instruction files count, and a squash merge closes the fix', async () => {
  const story = scenario({
    files: FILES,
    team: { notify, drift: { agent: 'worker' } },
    agents: { worker: `${DROP_LINES}; echo changed > src/index.js` },
  });
  reorganise(story);

  const { fixBranch } = (await story.run()).drift;

  const [{ prompt }] = story.calls('dispatch');
  expect(prompt).toContain('src/f.js');
  expect(prompt).not.toContain('src/a.js');
  expect(branchesOf(story)).toBe(fixBranch);
  expect(story.git('diff', '--name-only', 'main', fixBranch)).toBe('CLAUDE.md');
  expect(story.git('show', `${fixBranch}:CLAUDE.md`)).not.toContain('src/');
  expect(story.git('show', 'refs/ctxd/errands/E01:src/index.js')).toBe('changed');
  expect(story.noted('drift')).toEqual([expect.stringContaining('changes to src/index.js are left out')]);

  story.git('merge', '-q', '--squash', fixBranch);
  story.git('commit', '-qm', 'Take the fix');
  expect((await story.run()).drift).toBeNull();
});

const VETO = answer({ findings: [{ priority: 'P1', title: 'Wrong' }] });

test.each([
  ['remove too much', { worker: 'echo > CLAUDE.md' }],
  ['add drift', { worker: `${DROP_LINES}; echo '- See \`src/a.js\`.' >> CLAUDE.md` }],
  ['the Critic found', { worker: DROP_LINES, critic: VETO }],
])("an agent's edits are left out of the fix: %s", async (cause, agents) => {
  const story = scenario({ files: FILES, team: { notify, drift: { agent: 'worker' } }, agents });
  reorganise(story);

  const { fixBranch } = (await story.run()).drift;

  expect(story.git('rev-list', '--count', `main..${fixBranch}`)).toBe('1');
  expect(story.noted('drift')).toEqual([expect.stringContaining(cause)]);
});

test('without an instruction file nothing is checked out, and a check that fails costs only a warning', async () => {
  const story = scenario();
  await story.run();
  const { stateDir } = JSON.parse(story.read('.git/ctxd/daemon.json'));
  expect(existsSync(join(stateDir, 'drift'))).toBe(false);

  story.commit({ 'AGENTS.md': 'Words. '.repeat(100_000) });
  const { code, stderr } = await story.run();
  expect(code).toBe(0);
  expect(stderr.match(/The drift check failed.*AGENTS.md is larger/g)).toHaveLength(1);
});
