import { posix } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { entriesOf } from '../core/json.ts';
import type { Objects } from '../git/objects.ts';
import { type Change, textOf } from '../git/trees.ts';

type Reader = (text: string) => string[];

const JSON_LISTS = /^((dev|optional|peer)D|d)ependencies$|^require(-dev)?$/;
const TOML_LISTS = /^((dev|build|optional)-)?dependencies$|^dependency-groups$/;
const PYTHON_NAME = /^[ \t]*([A-Za-z0-9][\w.-]*)/gm;

const READERS: [file: RegExp, read: Reader][] = [
  [
    /^(package|composer)\.json$/,
    (text) => entriesOf(JSON.parse(text)).flatMap(([key, list]) => (JSON_LISTS.test(key) ? namesIn(list) : [])),
  ],
  [/^(pyproject|Cargo)\.toml$/, (text) => findLists(parseToml(text))],
  [/^requirements.*\.(txt|in)$/, (text) => captures(text, PYTHON_NAME)],
  [/^go\.mod$/, (text) => captures(text, /^(?:require)?[ \t]+(\S+) v\S+(?!.*\/\/ indirect)(?:\s|$)/gm)],
  [/^Gemfile$/, (text) => captures(text, /^[ \t]*gem[ (]+['"]([^'"]+)/gm)],
];

/** Names the packages that a change adds to a manifest. Another version of one that was there is not new. */
export async function findNewDependencies(store: Objects, { path, before, after }: Change): Promise<string[]> {
  const read = READERS.find(([file]) => file.test(posix.basename(path)))?.[1];
  if (!read || !after) return [];
  return addedNames(read, await textOf(store, before), await textOf(store, after));
}

function addedNames(read: Reader, before: string, after: string): string[] {
  const namesOf = (text: string): string[] => {
    try {
      return read(text.replace(/^\uFEFF/, ''));
    } catch {
      // A manifest that does not parse installs nothing.
      return [];
    }
  };
  const known = new Set(namesOf(before).map((name) => name.toLowerCase()));
  return [...new Set(namesOf(after))].filter((name) => !known.has(name.toLowerCase()));
}

/** TOML manifests keep such lists at several depths, as for a Cargo target or a Poetry group. */
function findLists(table: unknown): string[] {
  return entriesOf(table).flatMap(([key, value]) => (TOML_LISTS.test(key) ? namesIn(value) : findLists(value)));
}

/** A list is an array of requirements, a table by name, or a table of such arrays. */
function namesIn(list: unknown): string[] {
  if (Array.isArray(list)) return list.flatMap((each) => (typeof each === 'string' ? captures(each, PYTHON_NAME) : []));
  return entriesOf(list).flatMap(([name, value]) => (Array.isArray(value) ? namesIn(value) : name));
}

function captures(text: string, pattern: RegExp): string[] {
  return [...text.matchAll(pattern)].flatMap(([, name]) => name ?? []);
}
