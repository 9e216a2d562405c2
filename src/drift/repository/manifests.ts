import { parse as parseToml, TomlError } from 'smol-toml';
import { UsageError } from '../../core/errors.ts';
import { entriesOf } from '../../core/json.ts';
import { parseJson } from '../../files/data.ts';
import { anyOf } from '../read/phrases.ts';
import type { Checkout } from './checkout.ts';

export type Ecosystem = 'npm' | 'python' | 'cargo' | 'go';

export interface Requirement {
  name: string;
  version: string;
  /** The version is as the manifest has it, and the range is the same in npm's notation, where there is one. */
  range: string;
}

export interface Manifest {
  file: string;
  ecosystem: Ecosystem;
  name: string;
  requirements: Requirement[];
  scripts: string[];
  /** A program is a command that the package installs. */
  programs: string[];
  /** Other packages import its parts by the exported paths. */
  exports: string[];
  /** A manifest that cannot be read or parsed may declare anything. */
  broken: boolean;
}

type Contents = Partial<Pick<Manifest, 'name' | 'requirements' | 'scripts' | 'programs' | 'exports'>>;

const NOTHING_DECLARED = { name: '', requirements: [], scripts: [], programs: [], exports: [], broken: false };

const READERS: [name: RegExp, Ecosystem, (text: string) => Contents][] = [
  [/package\.json/, 'npm', readPackageJson],
  [/\.nvmrc|\.node-version/, 'npm', (text) => readVersionFile('node', text)],
  [/pyproject\.toml|Pipfile/, 'python', readPyproject],
  [
    /(\w+[-_])?requirements([-_./][\w.-]+)?\.(txt|in)/,
    'python',
    (text) => ({ requirements: text.split('\n').flatMap(fromPep508) }),
  ],
  [/\.python-version/, 'python', (text) => readVersionFile('python', text)],
  [/Cargo\.toml/, 'cargo', readCargoToml],
  [/go\.mod/, 'go', readGoMod],
];

export function readManifests(checkout: Checkout): Manifest[] {
  const manifests: Manifest[] = [];
  const all = checkout
    .matching(endingIn(anyOf(...READERS.map(([name]) => name))))
    .filter((file) => !file.includes('node_modules/'));
  for (const [name, ecosystem, read] of READERS) {
    const pattern = endingIn(name);
    for (const file of all.filter((each) => pattern.test(each))) {
      const empty = { ...NOTHING_DECLARED, file, ecosystem };
      try {
        const text = checkout.read(file);
        manifests.push({ ...empty, ...(text === null ? { broken: true } : read(text)) });
      } catch (error) {
        if (!(error instanceof TomlError || error instanceof UsageError)) throw error;
        manifests.push({ ...empty, broken: true });
      }
    }
  }
  return manifests;
}

function endingIn(name: RegExp): RegExp {
  return new RegExp(`(?:^|/)(?:${name.source})$`);
}

function readPackageJson(text: string): Contents {
  const json = parseJson(text, 'package.json');
  const tables = ['dependencies', 'devDependencies', 'peerDependencies', 'optionalDependencies', 'engines', 'volta'];
  const pairs = tables.flatMap((table) => entriesOf(at(json, table)));
  const [manager, version] = textOf(at(json, 'packageManager')).split(/[@+]/);
  if (manager) pairs.push([manager, version]);
  return {
    name: textOf(at(json, 'name')),
    requirements: pairs.map(([name, range]) => ({ name, version: textOf(range), range: released(textOf(range)) })),
    scripts: keysOf(at(json, 'scripts')),
    programs: keysOf(at(json, 'bin')),
    exports: keysOf(at(json, 'exports')),
  };
}

function readVersionFile(name: string, text: string): Contents {
  return { requirements: [{ name, version: text.trim(), range: text.trim() }] };
}

function readPyproject(text: string): Contents {
  const toml = parseToml(text);
  const poetry = at(toml, 'tool', 'poetry');
  const lists = [
    at(toml, 'project', 'dependencies'),
    at(toml, 'build-system', 'requires'),
    at(toml, 'tool', 'uv', 'dev-dependencies'),
    at(toml, 'tool', 'rye', 'dev-dependencies'),
    ...valuesOf(at(toml, 'tool', 'pdm', 'dev-dependencies')),
    ...valuesOf(at(toml, 'tool', 'hatch', 'envs')).flatMap((env) => [
      at(env, 'dependencies'),
      at(env, 'extra-dependencies'),
    ]),
    ...valuesOf(at(toml, 'project', 'optional-dependencies')),
    ...valuesOf(at(toml, 'dependency-groups')),
  ];
  const tables = [
    ...[poetry, ...valuesOf(at(poetry, 'group'))].map((group) => at(group, 'dependencies')),
    at(poetry, 'dev-dependencies'),
    at(toml, 'packages'),
    at(toml, 'dev-packages'),
  ];
  const python = textOf(at(toml, 'project', 'requires-python'));
  return {
    name: textOf(at(toml, 'project', 'name') ?? at(poetry, 'name')),
    requirements: [
      ...[...lists.flatMap(valuesOf).map(textOf), python && `python${python}`].flatMap(fromPep508),
      ...tables.flatMap(entriesOf).map(([name, value]) => fromPep440(name, versionOf(value))),
    ],
  };
}

/** Reads a line such as `uvicorn[standard]>=0.30; python_version > "3.9"`. */
function fromPep508(line: string): Requirement[] {
  const [, name, version = ''] = /^\s*(\w[\w.-]*)\s*(?:\[[^\]]*\])?([^;#\\]*)/.exec(line) ?? [];
  return name ? [fromPep440(name, version.replace(/[()]/g, '').trim())] : [];
}

function fromPep440(name: string, version: string): Requirement {
  const clauses = version.split(',').map((clause) => clause.replace(/\s/g, ''));
  const range = clauses
    .filter((clause) => !clause.startsWith('!='))
    .map((clause) =>
      clause
        .replace(/^~=(\d+)\.(\d+)$/, '>=$1.$2 $1.x')
        .replace(/^~=/, '~')
        .replace(/^=+/, ''),
    );
  return { name, version, range: range.join(' ') };
}

function readCargoToml(text: string): Contents {
  const toml = parseToml(text);
  const sections = [toml, at(toml, 'workspace'), ...valuesOf(at(toml, 'target'))];
  const tables = ['dependencies', 'dev-dependencies', 'build-dependencies'];
  const crates = sections.flatMap((section) => tables.flatMap((table) => entriesOf(at(section, table))));
  const requirements = crates.map(([name, value]) => {
    const version = versionOf(value);
    // To Cargo, a bare version is a caret range.
    return {
      name,
      version,
      range: released(version)
        .replace(/^(?=\d)/, '^')
        .replaceAll(',', ' '),
    };
  });
  for (const section of sections) {
    const oldest = textOf(at(section, 'package', 'rust-version'));
    const edition = textOf(at(section, 'package', 'edition'));
    if (oldest) requirements.push({ name: 'rust', version: oldest, range: `>=${oldest}` });
    if (edition) requirements.push({ name: 'edition', version: edition, range: edition });
  }
  return { name: textOf(at(toml, 'package', 'name')), requirements };
}

function readGoMod(text: string): Contents {
  const modules = [...text.matchAll(/^(?:require)?[ \t]*([\w-]+\.\S+) (v\d\S*)/gm)];
  const releases = [...text.matchAll(/^(?:go |toolchain go)((\d+\.\d+)\S*)/gm)];
  return {
    name: /^module (\S+)/m.exec(text)?.[1] ?? '',
    requirements: [
      ...modules.map(([, name = '', version = '']) => ({ name, version, range: released(version) })),
      ...releases.map(([, version = '', range = '']) => ({ name: 'go', version, range })),
    ],
  };
}

/** People call `2.2.0-rc.2` version 2, though no range without a tag matches it. */
function released(range: string): string {
  return range.replace(/(?<=\d)[-+][\w.+-]+/g, '');
}

/** TOML manifests give a version as a string, or in a table with other settings. */
function versionOf(value: unknown): string {
  return textOf(at(value, 'version') ?? value);
}

// A manifest is the project's own business: a key of an unexpected type is passed over, not refused.
function at(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => entriesOf(parent).find(([name]) => name === key)?.[1], value);
}

function keysOf(value: unknown): string[] {
  return entriesOf(value).map(([name]) => name);
}

function valuesOf(value: unknown): unknown[] {
  return entriesOf(value).map(([, each]) => each);
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}
