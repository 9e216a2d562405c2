import { expect, test } from 'vitest';
import { CardFields, loadSkills, orderSkills, selectSkills } from '../../src/context/skills.ts';
import { teamOf } from '../review/support.ts';
import { repo } from '../support/repo.ts';

const ids = (skills) => skills.map(({ id }) => id);

test("the repository's skills join the shipped ones, replace them or turn them off", () => {
  const scratch = repo({});
  expect(ids(orderSkills(loadSkills(scratch.root, teamOf()), []))).toEqual([
    'correctness',
    'honest-tests',
    'scope',
    'security',
  ]);
  scratch.write({
    '.ctxd/skills/README.md': 'Our skills.\n',
    '.ctxd/skills/scope.md': '---\nenabled: false\n---\n',
    '.ctxd/skills/ours.MD': '\uFEFF\r\n---\r\nid: security\r\nphase: Midstream\r\ntags: [x]\r\n---\r\nOurs.\r\n',
    'rules/sql/SKILL.md': '---\n---\nNo locks.\n\n---\n\nNone.\n',
  });

  const skills = loadSkills(scratch.root, teamOf({ dispatch: { autoCritic: { skillFolders: ['rules'] } } }));

  expect(ids(skills)).toEqual(['correctness', 'honest-tests', 'security', 'sql']);
  expect(skills.slice(2)).toMatchObject([
    { phase: ['midstream'], instructions: 'Ours.' },
    { phase: [], applyTo: [], modelHint: 'balanced', instructions: 'No locks.\n\n---\n\nNone.' },
  ]);
  expect(() => loadSkills(scratch.root, teamOf({ dispatch: { autoCritic: { skillFolders: ['gone'] } } }))).toThrow(
    '"gone", which is no folder',
  );
});

test('a broken skill is refused with its cause', () => {
  const scratch = repo({});
  scratch.write({ '.ctxd/skills/first.md': '---\n---\nText\n' });
  for (const [text, cause] of [
    ['# Title\n---\nid: a\n---\nText', /bad\.md must start with front matter/],
    ['---\napply_to: "*.js"\n---\nText', /Did you mean "applyTo"/],
    ['---\nphase: later\n---\nText', /phase\[0\].*"later"/],
    ['---\nid: a\napplyTo: **/*.js\n---\nText', /bad\.md is not valid YAML/],
    ['---\nid: a\n---\n', /has no instructions/],
    ['---\nid: first\n---\nText', /both have the id "first"/],
    [`---\n---\n${'x'.repeat(40_000)}`, /limit of 32 KB/],
  ]) {
    scratch.write({ '.ctxd/skills/bad.md': text });
    expect(() => loadSkills(scratch.root, teamOf())).toThrow(cause);
  }
});

test.each([
  [{}, true],
  [{ phase: ['upstream', 'midstream'] }, true],
  [{ phase: 'upstream' }, false],
  [{ applyTo: 'src/**' }, true],
  [{ applyTo: ['**/*.py'] }, false],
  [{ applyTo: ['**/*.py', '!docs/**'] }, false],
  [{ applyTo: ['!src/**'] }, false],
  [{ inputContext: ['diff'] }, true],
  [{ inputContext: ['diff', 'tests'] }, false],
])('a skill with %j is selected: %s', (fields, selected) => {
  const occasion = { phase: 'midstream', changedFiles: ['src/.env'], availableContexts: ['diff'] };
  expect(selectSkills([CardFields.parse({ id: 'a', ...fields })], occasion)).toHaveLength(Number(selected));
});
