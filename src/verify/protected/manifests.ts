import { posix } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { diffLines } from 'diff';
import { applyEdits, modify } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { isStartedBy, scriptsOf, wordsReached } from './harness.ts';

type Table = Record<string, unknown>;
type KeyPath = string[];

interface Format {
  parse(text: string): unknown;
  /** Lists the keys that decide how tests run. `words` are those of the lines that checks and installs run. */
  protected(before: Table, after: Table, words: ReadonlySet<string>): KeyPath[];
}

const keys = (...paths: string[]): KeyPath[] => paths.map((path) => path.split('.'));

const RUNNERS =
  /^(node|npm|npx|pnpm|yarn|sh|bash|jest|vitest|mocha|ava|tap|tape|chai|expect|tsx|ts-node|typescript|tsc|eslint)$/;
const NOT_FROM_THE_REGISTRY = /^(file|link|portal|npm|git\S*|github|https?):|^\.{0,2}\//;
const GO_REPLACE = /^replace *(\([^)]*\)|.*)\n?/gm;

const FORMATS: Record<string, Format> = {
  'package.json': {
    parse: JSON.parse,
    protected: (before, after, words) => [
      ...runScripts(before, after, words),
      ...keys('jest', 'vitest', 'mocha', 'ava', 'tap', 'c8', 'nyc', 'babel', 'eslintConfig', 'eslintIgnore'),
      ...keys('config', 'overrides', 'resolutions', 'pnpm', 'husky', 'simple-git-hooks', 'lint-staged'),
      ...shadowingKeys(before, after),
    ],
  },
  'pyproject.toml': {
    parse: parseToml,
    protected: () =>
      keys('tool.pytest', 'tool.coverage', 'tool.tox', 'tool.ruff', 'tool.mypy', 'project.entry-points.pytest11'),
  },
  'Cargo.toml': {
    parse: parseToml,
    protected: (before, after) => [
      ...(dropsDefaultFeature(before, after) ? keys('features.default') : []),
      ...keys('test', 'package.autotests', 'lib.test', 'lib.harness', 'lib.doctest', 'profile.test', 'profile.dev'),
      ...keys('patch', 'lints', 'workspace.lints', 'workspace.default-members', 'workspace.exclude'),
    ],
  },
  'go.mod': {
    parse: (text) => ({ rest: text.replace(GO_REPLACE, ''), replace: text.match(GO_REPLACE) ?? [] }),
    protected: (before, after) => (replacesDependency(before, after) ? keys('replace') : []),
  },
  'setup.cfg': {
    parse: (text) =>
      Object.fromEntries(text.split(/^(?=\[)/m).map((section) => [section.split('\n')[0]?.trim(), section.trimEnd()])),
    protected: () => [['[tool:pytest]'], ['[flake8]'], ['[mypy]'], ['[coverage:run]'], ['[coverage:report]']],
  },
};

/** Only some keys of these files are protected, since the rest, such as dependencies, is ordinary work. */
export function isManifest(path: string): boolean {
  return Object.hasOwn(FORMATS, posix.basename(path));
}

/**
 * Returns the new text with its protected keys as they were, or null if none of them changed. It may land, so the rest of
 * the text keeps its layout. Where that cannot be done, the result is the old text.
 */
export function withProtectedKeysOf(
  path: string,
  beforeText: string,
  afterText: string,
  words: ReadonlySet<string>,
): string | null {
  const format = FORMATS[posix.basename(path)];
  const after = format && read(format, afterText);
  if (!format || !after) return beforeText;
  const before = read(format, beforeText) ?? {};
  // A new package of a workspace brings its own scripts. Only those that run by themselves could reach the others' tests.
  const isNewPackage = beforeText === '' && path.endsWith('/package.json');
  const watched = isNewPackage
    ? [...keys('scripts.preinstall', 'scripts.install', 'scripts.postinstall'), ...shadowingKeys({}, after)]
    : format.protected(before, after, words);
  const changedIn = (table: Table | null): KeyPath[] =>
    watched.filter((key) => !isDeepStrictEqual(valueAt(before, key), valueAt(table, key)));
  const changed = changedIn(after);
  if (changed.length === 0) return null;
  if (path.endsWith('.json'))
    return changed.reduce((text, key) => setJsonKey(text, key, valueAt(before, key)), afterText);
  return keepHarmlessHunks(beforeText, afterText, (text) => {
    const table = read(format, text);
    return table !== null && changedIn(table).length === 0;
  });
}

function runScripts(before: Table, after: Table, words: ReadonlySet<string>): KeyPath[] {
  const reached = wordsReached(new Map(scriptsOf(before)), words);
  const names = new Set([...scriptsOf(before), ...scriptsOf(after)].map(([name]) => name));
  return [...names].filter((name) => isStartedBy(reached, name)).map((name) => ['scripts', name]);
}

function setJsonKey(text: string, key: KeyPath, value: unknown): string {
  const indent = /^[ \t]+/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length, eol: /\r?\n/.exec(text)?.[0] };
  return applyEdits(text, modify(text, key, value, { formattingOptions }));
}

/** Applies one hunk of the edit after another to the old text, and keeps those after which it is still harmless. */
function keepHarmlessHunks(before: string, after: string, isHarmless: (text: string) => boolean): string {
  const hunks: { old: string; fresh: string; same: boolean }[] = [];
  for (const { added, removed, value } of diffLines(before, after)) {
    const last = hunks.at(-1);
    if (added && last && !last.same) last.fresh += value;
    else hunks.push({ old: added ? '' : value, fresh: removed ? '' : value, same: !added && !removed });
  }
  const parts = hunks.map(({ old }) => old);
  for (const [index, { fresh, same }] of hunks.entries()) {
    if (!same && isHarmless(parts.with(index, fresh).join(''))) parts[index] = fresh;
  }
  return parts.join('');
}

/** Finds a local package that takes the place of a dependency or a runner, or a program with a runner's name. */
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

/** The tests of a feature stop running once it is no longer a default one. */
function dropsDefaultFeature(before: Table, after: Table): boolean {
  const listDefaults = (table: Table): unknown[] => [valueAt(table, ['features', 'default']) ?? []].flat();
  return listDefaults(before).some((feature) => !listDefaults(after).includes(feature));
}

function valueAt(table: unknown, key: KeyPath): unknown {
  return key.reduce((value, name) => tableOf(value)?.[name], table);
}
