import { posix } from 'node:path';
import { groupBy } from '../../../core/lists.ts';
import { extensionOf, folderOf, kindOf, withoutExtension } from '../../../files/path-kinds.ts';
import type { TextFile, TreeFile } from '../files.ts';
import type { ContextRequest } from '../request.ts';
import { termsIn } from '../terms.ts';
import { type IndexedFile, search, titleOf } from './corpus.ts';
import { bm25, namedIn, normalized, type Scores, scoresOf, shared } from './scores.ts';

type VerifierSignal = 'imported' | 'namedByVerifier' | 'verifierTitle' | 'verifierSymbols' | 'verifierFolder';

const MOST_TERMS = 1500;
const SYMBOLS = { repeats: 0.5, length: 0.75 };

export function verifierSignals(
  corpus: readonly IndexedFile[],
  { verification, verifierFiles }: ContextRequest,
): Record<VerifierSignal, Scores> {
  const text = verifierFiles.map((file) => file.text).join('\n');
  const symbol = [...new Set(termsIn(text))].slice(0, MOST_TERMS);
  const title = verifierFiles.map(({ path }) => titleOf(path)).filter(Boolean);
  const find = search(verifierFiles.length > 0 ? corpus : [], { symbol, title });
  const namesakes = new Set(title.flatMap((term) => find('title', term)).map(({ position }) => corpus[position]));
  const imported = importedBy(verifierFiles, corpus);
  const folders = new Set(verifierFiles.map(({ path }) => folderOf(path)));
  const terms = symbol.map((term) => ({ term, weight: 1 }));
  const named = namedIn(corpus, `${verification ?? ''}\n${text}`);
  return {
    imported: shared(corpus, ({ path }) => imported.has(path)),
    // An import names its file too, and should count once.
    namedByVerifier: named.map((score, position) => (imported.has(corpus[position]?.path ?? '') ? 0 : score)),
    verifierTitle: scoresOf(corpus, (file) => Number(namesakes.has(file))),
    verifierSymbols: normalized(bm25(corpus, find, 'symbol', terms, SYMBOLS)),
    verifierFolder: scoresOf(corpus, ({ path }) => Number(folders.has(folderOf(path)))),
  };
}

/** This matches `from './a'`, `require('a')`, `import "a"`, `#include "a.h"`, `source "a.sh"` and their like. */
const QUOTED = /\b(?:from|import|require\w*|include\w*|load|source|mock)[ (]{0,3}['"<]([^'"<>\s]{1,300})['">]/g;
/** This matches a line of Go's `import ( ... )`. */
const GO_PACKAGE = /^\t(?:[\w.]+ )?"([\w./-]{1,300})"\r?$/gm;
/** This matches `import a.b.C`, `use a::b::{c, d}`, `use A\B\C`, `from a.b import (c, d)`. */
const DOTTED =
  /^[ \t]*(?:from|import(?: static)?|use|using|alias) ([\w.:\\]{1,300})(?: import \(([^)]{1,2000})| import (.+)|\{([^}]{1,2000}))?/gm;

/** Such a file stands for its folder. */
const ENTRY_FILE = /\/(index|mod|__init__|lib)$/;
const LONGEST_TEXT = 200_000;
/** A name that fits more files than this says nothing. */
const MOST_MATCHES = 3;

/** Returns the files that these tests import. It reads names, and knows no build tool's aliases or search paths. */
export function importedBy(tests: readonly TextFile[], files: readonly TreeFile[]): Set<string> {
  if (tests.length === 0) return new Set();
  const modules = modulesByName(files);
  const imported = new Set<string>();
  for (const test of tests) {
    for (const specifier of new Set(specifiersOf(test))) {
      for (const path of resolve(specifier, test.path, modules)) imported.add(path);
    }
  }
  return imported;
}

interface Module {
  /** This is the path as an import would give it, after a slash. */
  id: string;
  path: string;
}

function modulesByName(files: readonly TreeFile[]): Map<string, Module[]> {
  const modules = files.flatMap(({ path }) => {
    const isGoPackage = path.endsWith('.go') && !path.endsWith('_test.go');
    const bare = `/${isGoPackage ? folderOf(path).slice(0, -1) : withoutExtension(path)}`;
    return [...new Set([bare, bare.replace(ENTRY_FILE, '')])].map((id) => ({ id, path }));
  });
  return groupBy(modules, ({ id }) => id.slice(id.lastIndexOf('/') + 1));
}

function* specifiersOf({ path, text }: TextFile): Generator<string> {
  const start = text.slice(0, LONGEST_TEXT);
  for (const [, specifier = ''] of start.matchAll(path.endsWith('.go') ? GO_PACKAGE : QUOTED)) {
    yield withoutExtension(specifier);
    yield specifier;
  }
  // In JavaScript, `import a` names a variable, not a module.
  if (/^[cm]?[jt]sx?$/.test(extensionOf(path))) return;
  for (const [, dotted = '', ...lists] of start.matchAll(DOTTED)) {
    const module = asPath(dotted);
    // What is imported may be a module, or a name inside one.
    const members = lists.join('').match(/\w+/g) ?? [];
    yield* [module, ...members.map((member) => `${module}/${member}`)];
    if (members.length === 0 && !path.endsWith('.py')) yield posix.dirname(module);
  }
}

/** Python's `..a.b` is `../a/b`. */
function asPath(dotted: string): string {
  const dots = dotted.length - dotted.replace(/^\.+/, '').length;
  const names = dotted.split(/[.:\\]+/).filter(Boolean);
  return [...(dots > 0 ? ['.'] : []), ...Array(Math.max(0, dots - 1)).fill('..'), ...names].join('/');
}

/** A relative name must match exactly. Any other matches the files whose paths end most like it. */
function resolve(specifier: string, from: string, modules: ReadonlyMap<string, Module[]>): string[] {
  const relative = posix.join('/', folderOf(from), specifier).replace(/\/$/, '');
  const named = modules.get(posix.basename(relative)) ?? [];
  const code = named.filter(({ path }) => kindOf(path) !== 'prose' && kindOf(path) !== 'other');
  if (specifier.startsWith('.')) {
    const exact = named.filter(({ path }) => `/${path}` === relative);
    return (exact.length > 0 ? exact : code.filter(({ id }) => id === relative)).map(({ path }) => path);
  }
  const segments = specifier.split('/');
  for (let skipped = 0; skipped < segments.length; skipped++) {
    const ending = `/${segments.slice(skipped).join('/')}`;
    const matches = code.filter(({ id }) => id.endsWith(ending));
    if (new Set(matches.map(({ id }) => id)).size > MOST_MATCHES) return [];
    if (matches.length > 0) return matches.map(({ path }) => path);
  }
  return [];
}
