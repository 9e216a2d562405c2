import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as toml from 'smol-toml';

type Table = Record<string, unknown>;
type KeyPath = string[];

interface Format {
  parse(text: string): unknown;
  stringify(table: Table): string;
  /** The keys that decide how tests run. */
  guarded(before: Table, after: Table): KeyPath[];
}

const keys = (...paths: string[]): KeyPath[] => paths.map((path) => path.split('.'));

const RUNNERS =
  /^(node|npm|npx|pnpm|yarn|sh|bash|jest|vitest|mocha|ava|tap|tape|chai|expect|tsx|ts-node|typescript|tsc|eslint)$/;
const NOT_FROM_THE_REGISTRY = /^(file|link|portal|npm|git\S*|github|https?):|^\.{0,2}\//;
const GO_REPLACE = /^replace *(\([^)]*\)|.*)\n?/gm;

const FORMATS: Record<string, Format> = {
  'package.json': {
    parse: JSON.parse,
    stringify: (table) => `${JSON.stringify(table, null, 2)}\n`,
    guarded: (before, after) => [
      ...keys('scripts', 'jest', 'vitest', 'mocha', 'ava', 'tap', 'c8', 'nyc', 'babel', 'eslintConfig', 'eslintIgnore'),
      ...keys('config', 'overrides', 'resolutions', 'pnpm'),
      ...shadowingKeys(before, after),
    ],
  },
  'pyproject.toml': {
    ...toml,
    guarded: () =>
      keys('tool.pytest', 'tool.coverage', 'tool.tox', 'tool.ruff', 'tool.mypy', 'project.entry-points.pytest11'),
  },
  'Cargo.toml': {
    ...toml,
    guarded: () => [
      ...keys('test', 'package.autotests', 'lib.test', 'lib.harness', 'lib.doctest', 'profile.test', 'profile.dev'),
      ...keys('patch', 'lints', 'workspace.lints', 'workspace.default-members', 'workspace.exclude'),
    ],
  },
  'go.mod': {
    parse: (text) => ({ rest: text.replace(GO_REPLACE, ''), replace: text.match(GO_REPLACE) ?? [] }),
    stringify: ({ rest, replace }) => [rest, replace].flat().join('\n'),
    guarded: (before, after) => (replacesDependency(before, after) ? keys('replace') : []),
  },
  'setup.cfg': {
    parse: (text) =>
      Object.fromEntries(text.split(/^(?=\[)/m).map((section) => [section.split('\n')[0]?.trim(), section.trimEnd()])),
    stringify: (sections) => `${Object.values(sections).join('\n\n')}\n`,
    guarded: () => [['[tool:pytest]'], ['[flake8]'], ['[mypy]'], ['[coverage:run]'], ['[coverage:report]']],
  },
};

/** Files of which only some keys are guarded, since the rest, such as dependencies, is ordinary work. */
export function isPartlyGuarded(path: string): boolean {
  return Object.hasOwn(FORMATS, posix.basename(path));
}

/** The new text with its guarded keys as they were before, or null if none of them changed. */
export function withGuardedKeysOf(path: string, beforeText: string, afterText: string): string | null {
  const format = FORMATS[posix.basename(path)];
  const before = format && read(format, beforeText);
  const after = format && read(format, afterText);
  if (!format || !after) return beforeText;
  // A new package of a workspace brings its own scripts. Only those that run by themselves could reach the others' tests.
  const isNewPackage = beforeText === '' && path.endsWith('/package.json');
  const guarded = isNewPackage
    ? [...keys('scripts.preinstall', 'scripts.install', 'scripts.postinstall'), ...shadowingKeys({}, after)]
    : format.guarded(before ?? {}, after);
  const changed = guarded.filter((key) => !isDeepStrictEqual(valueAt(before, key), valueAt(after, key)));
  for (const key of changed) setValue(after, key, valueAt(before, key));
  return changed.length > 0 ? format.stringify(after) : null;
}

/** A local package in the place of a dependency or a runner, or a program with a runner's name. */
function shadowingKeys(before: Table, after: Table): KeyPath[] {
  const lists = ['dependencies', 'devDependencies', 'optionalDependencies'];
  const wasThere = (name: string): boolean => lists.some((list) => valueAt(before, [list, name]) !== undefined);
  const replaced = lists.flatMap((list) =>
    Object.entries(tableOf(after[list]) ?? {})
      .filter(([name, source]) => NOT_FROM_THE_REGISTRY.test(String(source)) && (RUNNERS.test(name) || wasThere(name)))
      .map(([name]) => [list, name]),
  );
  const programs = typeof after.bin === 'string' ? [String(after.name)] : Object.keys(tableOf(after.bin) ?? {});
  // A package can import itself by its name, and one in a workspace is linked under it.
  const takesName = RUNNERS.test(String(after.name)) ? keys('name') : [];
  return [...replaced, ...takesName, ...(programs.some((name) => RUNNERS.test(name)) ? keys('bin') : [])];
}

/** A module that is new to the project may come from anywhere. One that it already had must stay what it was. */
function replacesDependency(before: Table, after: Table): boolean {
  const required = new Set(String(before.rest).split(/\s+/));
  const replaced = String(after.replace).matchAll(/([^\s,]+)(?: v\S+)? *=>/g);
  return [...replaced].some(([, name = '']) => required.has(name));
}

function read(format: Format, text: string): Table | null {
  try {
    return tableOf(format.parse(text));
  } catch {
    return null;
  }
}

function tableOf(value: unknown): Table | null {
  return typeof value === 'object' && value !== null ? (value as Table) : null;
}

function valueAt(table: unknown, key: KeyPath): unknown {
  return key.reduce((value, name) => tableOf(value)?.[name], table);
}

function setValue(table: Table, [name = '', ...rest]: KeyPath, value: unknown): void {
  if (rest.length > 0) {
    const inner = tableOf(table[name]) ?? {};
    table[name] = inner;
    setValue(inner, rest, value);
  } else if (value === undefined) delete table[name];
  else table[name] = value;
}
