import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { groupBy } from '../src/core/lists.ts';
import { CHECKOUT } from './support/scratch.ts';

/** A folder may import from its own layer and from those after it. */
const LAYERS = [
  ['cli'],
  ['web'],
  ['daemon'],
  ['jobs'],
  ['workers'],
  ['the middle folders'],
  ['process', 'files'],
  ['core'],
];

const sources = ['src', 'workers'].flatMap((folder) =>
  readdirSync(join(CHECKOUT, folder), { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => join(folder, name)),
);
const imports = sources.flatMap((file) =>
  [...readFileSync(join(CHECKOUT, file), 'utf8').matchAll(/(?:^(?:import|export|\}).* from |import\()'([^']+)'/gm)].map(
    ([, name]) => ({
      file,
      target: name.startsWith('.') ? relative(CHECKOUT, join(CHECKOUT, dirname(file), name)) : name,
      isLocal: name.startsWith('.'),
    }),
  ),
);

const folderOf = (path: string) => path.replace(/^src\//, '').split('/')[0];

function layerOf(path: string) {
  const layer = LAYERS.findIndex((names) => names.includes(folderOf(path)));
  return layer < 0 ? LAYERS.findIndex(([name]) => name === 'the middle folders') : layer;
}

const importersOf = (pattern: RegExp) => [
  ...new Set(imports.filter(({ target }) => pattern.test(target)).map(({ file }) => file)),
];

test('imports point one way', () => {
  expect(imports.length).toBeGreaterThan(500);
  expect(imports.filter(({ file, target, isLocal }) => isLocal && layerOf(target) < layerOf(file))).toEqual([]);
});

/** Returns the units, such as files or folders, whose imports lead back to them. Imports of types count. */
function unitsInCircles(unitOf: (path: string) => string) {
  const edges = imports.filter(({ isLocal }) => isLocal).map(({ file, target }) => [unitOf(file), unitOf(target)]);
  const outgoing = groupBy(
    edges.filter(([from, to]) => from !== to),
    ([from]) => from,
  );
  const reachedFrom = (start: string) => {
    const reached = new Set(outgoing.get(start)?.map(([, to]) => to));
    for (const unit of reached) for (const [, to] of outgoing.get(unit) ?? []) reached.add(to);
    return reached;
  };
  expect(reachedFrom(unitOf('src/jobs/roles.ts'))).toContain(unitOf('src/core/errors.ts'));
  return [...outgoing.keys()].filter((unit) => reachedFrom(unit).has(unit));
}

test('no folder imports itself by way of others', () => {
  expect(unitsInCircles(folderOf)).toEqual([]);
});

test('no file imports itself by way of others', () => {
  expect(unitsInCircles((path) => path)).toEqual([]);
});

test('every source file that the page on the architecture names is there', () => {
  const page = readFileSync(join(CHECKOUT, 'docs', 'architecture.md'), 'utf8');
  const named = [...page.matchAll(/`((?!tests\/)[\w/-]+\.ts)`/g)].map(([, name]) => name);
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((name) => !sources.some((path) => `/${path}`.endsWith(`/${name}`)))).toEqual([]);
});

test('one file wires the roles in', () => {
  expect(importersOf(/^workers\//)).toEqual(['src/jobs/roles.ts']);
});

test('only `ctxd web` loads the web server', () => {
  const outside = importersOf(/^(src\/web\/|hono|@hono\/)/).filter((file) => !file.startsWith('src/web/'));
  expect(outside).toEqual(['src/cli/commands/web.ts']);
});

test('only src/process starts processes', () => {
  expect(importersOf(/^(execa|node:child_process)$/).filter((file) => !file.startsWith('src/process/'))).toEqual([]);
});

test('the core does no I/O', () => {
  const outside = imports.filter(({ file, isLocal }) => file.startsWith('src/core/') && !isLocal);
  expect(new Set(outside.map(({ target }) => target))).toEqual(new Set(['zod', 'node:util']));
});
