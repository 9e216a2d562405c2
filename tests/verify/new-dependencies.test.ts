import { expect, test } from 'vitest';
import { findNewDependencies } from '../../src/verify/new-dependencies.ts';

/** Each blob's id is its text. */
const store = { read: async (id: string) => Buffer.from(id) };
const entry = (id: string) => (id ? { mode: '100644', id } : null);

test.each([
  [
    'web/package.json',
    '{"dependencies":{"a":"1"}}',
    '\uFEFF{"devDependencies":{"a":"2","b":"1"},"scripts":{"c":""}}',
    ['b'],
  ],
  ['package.json', '', '{ broken', []],
  [
    'pyproject.toml',
    '[project]\ndependencies=["a>=1"]',
    '[project]\ndependencies=["A>=2","b[x]==1"]\n[dependency-groups]\ndev=["c"]',
    ['b', 'c'],
  ],
  ['Cargo.toml', '', '[package]\nname="x"\n[target.unix.dev-dependencies]\na={version="1",features=["f"]}', ['a']],
  ['requirements-dev.txt', 'a==1\n', '# why\r\n-r base.txt\r\na==2\r\nb\r\n', ['b']],
  [
    'go.mod',
    'module x\n',
    'module x\ngo 1.22\nrequire a.io/a v1.0.0\nrequire (\n\tb.io/b v1.0.0\n\tc.io/c v1.0.0 // indirect\n)\n',
    ['a.io/a', 'b.io/b'],
  ],
  ['Gemfile', '', "source 'x'\ngem 'a', '~> 1'\n", ['a']],
])('the packages that are new in %s', async (path, before, after, names) => {
  expect(await findNewDependencies(store, { path, before: entry(before), after: entry(after) })).toEqual(names);
});
