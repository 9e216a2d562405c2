import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { submit } from '../../src/daemon/rpc/submit.ts';
import { readTaskList } from '../../src/import/read.ts';
import { loadState } from '../../src/journal/snapshot.ts';
import { currentPins } from '../../src/verify/pins/current.ts';
import { repo, repositoryOf } from '../support/repo.ts';

const cases = (...names: string[]) => names.map((name) => `test('${name}', () => {});\n`).join('');

function checkout(files: Record<string, string>) {
  const scratch = repo(files);
  const repository = repositoryOf(scratch);
  const { project } = repository;
  const pinsOf = async (id: string, provedOn?: string) => {
    const { state } = await loadState(project);
    if (provedOn) state.features.get(id).progress = { phase: 'implement', proof: { target: provedOn } };
    const tip = scratch.git('rev-parse', 'main');
    const { pins, conflicts } = await currentPins(repository, state, state.features.get(id), tip);
    const texts = {};
    for (const { path, blob } of pins) texts[path] = String(await repository.vault.read(blob));
    return { texts, conflicts };
  };
  const add = async (id: string, verification: string, more = {}) => {
    const { warnings } = await submit(project, { op: 'add', drafts: [{ id, behavior: id, verification, ...more }] });
    return { warnings: warnings.join('\n'), pinned: Object.keys((await pinsOf(id)).texts) };
  };
  const land = (id: string, changed: Record<string, string>) => scratch.commit(changed, `It\n\nCtxd-Feature: ${id}`);
  return { scratch, project, add, land, pinsOf };
}

test('a named file that git ignores is build output, and is pinned only on request', async () => {
  const { scratch, project, add, pinsOf } = checkout({ '.gitignore': 'dist/\n', 'web/.gitignore': '*.js\n!own.*\n' });
  const names = ['dist/a.test.js', 'dist/tracked.test.js', 'web/b.test.js', 'web/own.test.js'];
  scratch.write(Object.fromEntries(names.map((name) => [name, cases('a')])));
  scratch.git('add', '--force', 'dist/tracked.test.js');
  const verification = `node --test ${names.join(' ')} dist/unbuilt.test.js`;

  const { pinned, warnings } = await add('named', verification);
  expect(pinned).toEqual(['dist/tracked.test.js', 'web/own.test.js']);
  expect(warnings).toMatch(/^named: git ignores dist\/a.test.js, web\/b.test.js, dist\/unbuilt.test.js, [^\n]*$/);
  expect((await add('asked', 'node dist/a.test.js', { pin: [names[0]] })).pinned).toEqual([names[0]]);

  const list = await readTaskList(JSON.stringify([{ id: 'listed', behavior: 'Listed', verification }]), 'list');
  await submit(project, { op: 'import', list: { leftOut: [], ...list, file: null } });
  expect(Object.keys((await pinsOf('listed')).texts)).toEqual(pinned);
});

test('add warns of an uncommitted test that the checks would not see, and of cases that a pin would remove', async () => {
  const { scratch, add } = checkout({ 'a.test.js': cases('kept', 'dropped') });
  scratch.write({ 'negate_test.go': 'package x\n', 'notes.txt': '' });

  expect((await add('go', 'go test -run TestNegate .')).warnings).toContain('`ctxd edit go --pin negate_test.go`');
  expect((await add('maven', 'mvn test -Dtest=NegateTest')).warnings).toContain('Nothing is pinned');
  expect((await add('plain', 'test -f done')).warnings).toBe('');
  expect((await add('pinned', 'go test -run TestNegate .', { pin: ['negate_test.go'] })).warnings).toBe('');
  scratch.write({ 'a.test.js': cases('kept', 'new') });
  expect((await add('stale', 'node --test a.test.js')).warnings).toContain('cases that the target has (dropped)');
});

test('a pin keeps the cases that landed in its file since, or is in conflict', async () => {
  const files = (text: string) => ({ 'a.test.js': text, 'b.test.js': text });
  const { scratch, add, land, pinsOf } = checkout({ ...files(cases('old')), 'tests/all.sh': 'old\n' });
  await add('first', 'sh tests/all.sh');
  scratch.write({ ...files(cases('old', 'mine')), 'tests/all.sh': 'old\nmine\n' });
  await add('second', 'node --test a.test.js b.test.js && sh tests/all.sh');

  land('first', {
    'a.test.js': cases('old', 'landed'),
    'b.test.js': `${cases('old')}test.only('landed', () => {});\n`,
    'tests/all.sh': 'old\nlanded\n',
  });

  expect(await pinsOf('second')).toEqual({
    texts: {
      'a.test.js': cases('old', 'mine', 'landed'),
      'b.test.js': cases('old', 'mine'),
      'tests/all.sh': 'old\nlanded\nmine\n',
    },
    conflicts: ['b.test.js'],
  });
});

test.each([
  ['create', cases('says Hi', 'says Hello')],
  ['modify', cases('says Hi')],
])('a new file that is written afresh for a feature of the kind %s lands as %j', async (kind, text) => {
  const { scratch, add, land, pinsOf } = checkout({ 'README.md': '' });
  scratch.write({ 'a.test.js': cases('says Hello') });
  await add('first', 'node --test a.test.js');
  scratch.write({ 'a.test.js': cases('says Hi') });
  await add('second', 'node --test a.test.js', { kind });

  land('first', { 'a.test.js': cases('says Hello') });

  expect((await pinsOf('second')).texts['a.test.js']).toBe(text);
});

const script = (...lines: string[]) => `set -e\n${lines.join('\n')}\necho ok\n`;
const greets = (word: string, ...more: string[]) =>
  `test('greets', () => {\n  same(greet(), '${word}');\n});\n${cases('old', ...more)}`;

test.each([
  ['a line in the same place', 'all.sh', script('old'), script('old', 'one'), script('old', 'two'), null],
  [
    'a line of its own too',
    'all.sh',
    script('old'),
    script('old', 'one'),
    script('old', 'one', 'two'),
    script('old', 'one', 'two'),
  ],
  ['a case as it was', 'a.test.js', greets('hi'), greets('hello'), greets('hi', 'new'), greets('hello', 'new')],
  ['a case changed once more', 'a.test.js', greets('hi'), greets('hello'), greets('howdy'), greets('howdy')],
])("a later pin with %s never undoes the earlier pin's edit", async (_what, name, base, first, second, merged) => {
  const path = `tests/${name}`;
  const { scratch, add, land, pinsOf } = checkout({ [path]: base });
  for (const [id, text] of Object.entries({ first, second })) {
    scratch.write({ [path]: text });
    await add(id, `sh ${path}`, { pin: [path] });
  }

  land('first', { [path]: first });

  expect(await pinsOf('second')).toEqual({ texts: { [path]: merged ?? second }, conflicts: merged ? [] : [path] });
});

test("a person's conflicting version replaces a pin only if it is proved, or keeps all of the pin", async () => {
  const path = 'tests/all.sh';
  const { scratch, add, pinsOf } = checkout({ [path]: script('old') });
  const start = scratch.git('rev-parse', 'main');
  scratch.write({ [path]: script('old', 'pinned') });
  await add('it', `sh ${path}`);

  const tip = scratch.commit({ [path]: script('old', 'theirs') });
  const theirs = { texts: { [path]: script('old', 'theirs') }, conflicts: [] };
  expect([await pinsOf('it'), await pinsOf('it', tip)]).toEqual([theirs, theirs]);
  expect((await pinsOf('it', start)).conflicts).toEqual([path]);

  scratch.commit({ [path]: script('old', 'pinned', 'theirs') });
  expect(await pinsOf('it', start)).toEqual({ texts: { [path]: script('old', 'pinned', 'theirs') }, conflicts: [] });
});

test.each([
  ['a pin', 'a.test.js', 'latin1', '', '\n'],
  ['a pin', 'a.test.js', 'utf8', '\uFEFF', '\r\n'],
  ['a pin', 'tests/all.sh', 'latin1', '', '\r\n'],
  ['a person', 'a.test.js', 'latin1', '', '\n'],
  ['a person', 'a.test.js', 'utf8', '\uFEFF', '\r\n'],
] as const)('bytes stay bytes when %s has changed %s in %s', async (author, path, encoding, bom, eol) => {
  const file = (...names: string[]) => Buffer.from(bom + cases(...names).replaceAll('\n', eol), encoding);
  const { scratch, project, add, land } = checkout({ 'README.md': '' });
  const save = (...names: string[]) => {
    scratch.write({ [path]: '' });
    writeFileSync(join(scratch.root, path), file(...names));
    scratch.git('add', path);
  };
  save('café', 'b', 'c');
  scratch.commit({});
  await add('first', `sh ${path}`, { pin: [path] });
  save('café', 'b', 'c', 'thé');
  await add('second', `sh ${path}`, { pin: [path] });
  const isScript = path.endsWith('.sh');
  const landed = isScript ? ['café', 'b', 'c', 'été'] : ['café', 'été', 'b', 'c'];
  save(...landed);
  if (author === 'a pin') land('first', {});
  else scratch.commit({});

  const repository = repositoryOf(scratch);
  const { state } = await loadState(project);
  const { pins } = await currentPins(repository, state, state.features.get('second'), scratch.git('rev-parse', 'main'));

  expect(await repository.vault.read(pins[0].blob)).toEqual(file(...landed, 'thé'));
});
