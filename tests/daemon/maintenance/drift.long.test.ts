import { join } from 'node:path';
import { expect, test } from 'vitest';
import { driftAfter, findingsIn, keysOf } from '../../../src/daemon/maintenance/drift/findings.ts';
import { judgeEdits } from '../../../src/daemon/maintenance/drift/fix.ts';
import { checkDrift } from '../../../src/drift/check.ts';
import { readDriftRuns } from '../../../src/drift/trend.ts';
import { repo, repositoryOf } from '../../support/repo.ts';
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

test('an agent fixes the rest, and only its edits to instruction files count', async () => {
  const story = scenario({
    files: FILES,
    team: { notify, drift: { agent: 'worker' } },
    agents: { worker: `${DROP_LINES}; echo changed > src/index.js; ls -R > "$NOTES/seen"` },
  });
  reorganise(story);
  story.commit({ 'tests/hidden.sh': 'false\n' });
  await story.add('F01', '--verify', 'sh tests/hidden.sh', '--hidden', 'tests/hidden.sh');
  await story.ok('block', 'F01', '--reason', 'Later');

  const { fixBranch } = (await story.run()).drift;

  const [{ prompt }] = story.calls('dispatch');
  expect(story.noted('seen')).toContain('CLAUDE.md');
  expect(story.noted('seen')).not.toContain('hidden.sh');
  expect(prompt).toContain('src/f.js');
  expect(prompt).not.toContain('src/a.js');
  expect(branchesOf(story)).toBe(fixBranch);
  expect(story.git('diff', '--name-only', 'main', fixBranch)).toBe('CLAUDE.md');
  expect(story.git('show', `${fixBranch}:CLAUDE.md`)).not.toContain('src/');
  expect(story.git('show', 'refs/ctxd/errands/E01:src/index.js')).toBe('changed');
  expect(story.noted('drift')).toEqual([expect.stringContaining('changes to src/index.js are left out')]);
});

test("the Critic's veto leaves only the mechanical part of the fix", async () => {
  const critic = answer({ findings: [{ priority: 'P1', title: 'Wrong' }] });
  const team = { notify, drift: { agent: 'worker' } };
  const story = scenario({ files: FILES, team, agents: { worker: DROP_LINES, critic } });
  reorganise(story);

  const { fixBranch } = (await story.run()).drift;

  expect(story.git('rev-list', '--count', `main..${fixBranch}`)).toBe('1');
  expect(story.noted('drift')).toEqual([expect.stringContaining('the Critic found [P1] Wrong')]);
});

test('edits that silence drift or add to it are refused', async () => {
  const sound = `${RULES}@docs/more.md\n\n`;
  const stale = `${sound}- See \`src/gone.js\`.\n`;
  const scratch = repo({ ...FILES, 'CLAUDE.md': stale, 'docs/more.md': 'More rules.\n' });
  const repository = repositoryOf(scratch);
  const check = (commit) => {
    scratch.git('checkout', '-q', commit);
    return checkDrift(scratch.root);
  };
  const commit = await repository.head();
  const before = await check(commit);
  const mechanical = { commit, resolves: [], left: findingsIn(before) };
  const file = async (text) => ({ mode: '100644', id: await repository.objects.writeBlob(text) });
  const judge = async (text) => {
    const edits = [{ path: 'CLAUDE.md', before: await file(stale), after: await file(text) }];
    return judgeEdits(repository, { check }, { mechanical, before, edits });
  };

  expect(await judge('# Rules\n')).toEqual({ refusal: 'it removes too much of CLAUDE.md' });
  expect(await judge(RULES)).toEqual({ refusal: 'it drops an import' });
  expect(await judge(`${sound}- See \`src/other.js\`.\n`)).toEqual({ refusal: 'it adds drift of its own' });
  expect(await judge(`${stale}More.\n`)).toEqual({ refusal: 'it resolves no issue' });
  expect(await judge(sound + 'Words. '.repeat(100_000))).toEqual({ refusal: 'drift cannot read it' });
  expect(await judge(`${sound}- See \`src/a.js\`.\n`)).toMatchObject({ draft: { left: [] } });
});

test('a fix is open until its findings have left the target, however it was merged', () => {
  const reportOf = (...descriptions) => [
    { file: 'CLAUDE.md', severity: 'low', issues: descriptions.map((description) => ({ description })) },
  ];
  const fix = { branch: 'ctxd-drift-1', resolves: keysOf(findingsIn(reportOf('a', 'b'))) };
  const previous = { ...driftAfter(null, reportOf('a', 'b', 'c')), fix };
  expect(driftAfter(previous, reportOf('b', 'c')).fix).toBe(fix);
  expect(driftAfter(previous, reportOf('c')).fix).toBeNull();
  expect(driftAfter(previous, reportOf())).toBeNull();
});

test('a check that fails costs only a warning', async () => {
  const story = scenario();
  story.commit({ 'AGENTS.md': 'Words. '.repeat(100_000) });
  const { code, stderr } = await story.run();
  expect(code).toBe(0);
  expect(stderr.match(/The drift check failed.*AGENTS.md is larger/g)).toHaveLength(1);
});
