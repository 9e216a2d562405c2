import { groupBy } from '../../core/lists.ts';
import { isNested } from '../read/documents.ts';
import type { Block, Sentence, Setting, Span } from '../read/markdown.ts';
import { parseTree, type TreeEntry } from '../read/tree.ts';
import { isInside, nameOf, parentOf, resolveFrom } from '../repository/checkout.ts';
import type { Module } from '../repository/modules.ts';
import type { UnlistedModule } from '../suspect.ts';
import { type Context, homeFolders, namedFolders } from './context.ts';

/** An item of a list may stand for several paths or package names. */
interface Entry {
  offset: number;
  meanings: string[];
}

const FEWEST_LISTED = 2;
/** Two names in a sentence are more often a remark on both than a list. */
const FEWEST_IN_SENTENCE = 3;
const NAME = /[\p{L}\p{N}_@.][\p{L}\p{N}_@./-]*/gu;
/** Matches what stands before the first word of a bullet, a table row or a heading. */
const ROW_START = /^[\s>]*(?:[-*+|]|#+|\d+[.)])[^\p{L}\p{N}]*$/u;
/** Whatever follows the name in a row describes it, and is set off from it. */
const NAME_END = /^(?:[`*\]:|]|\s*$|\s+[^\p{L}\s])/u;
const ELLIPSIS = /^(?:\.{3}|…)/;

/** Returns each module that the document never names, though one of its lists has most of the modules beside it. */
export function checkModuleLists(context: Context): UnlistedModule[] {
  const { document, modules } = context;
  const groups = modules
    .filter(({ length }) => length > FEWEST_LISTED)
    .filter(([first]) => !isNested(document) || isInside(first?.path ?? '', document.folder));
  if (groups.length === 0) return [];
  const lists = [...listsInProse(groups, context), ...document.blocks.map((block) => listInDiagram(block, context))];
  const named = namesMentioned(context);
  return groups.flatMap((group) => {
    const [listed] = lists
      .map((list) => matchEntries(list, group))
      .filter(({ length }) => length >= FEWEST_LISTED && length > group.length / 2)
      .sort((a, b) => b.length - a.length);
    if (!listed) return [];
    return group
      .filter(({ path, name }) => !listed.some((each) => each.path === path) && !named.has(name ?? path))
      .filter(({ path }) => !named.has(nameOf(path)))
      .map(({ path }) => ({ path, listed, total: group.length }));
  });
}

function matchEntries(list: Entry[], group: Module[]): UnlistedModule['listed'] {
  return group
    .flatMap(({ path, name = path }) => {
      const entry = list.find(({ meanings }) => meanings.includes(path) || meanings.includes(name));
      return entry ? [{ path, offset: entry.offset }] : [];
    })
    .sort((a, b) => a.offset - b.offset);
}

/** The rows under one heading make a list, as do headings side by side and the code spans of one sentence. */
function listsInProse(groups: Module[][], context: Context): Entry[][] {
  const { sentences, text } = context.document;
  const modules = groups.flat();
  const names = new Set(modules.flatMap(({ path, name }) => [nameOf(path), nameOf(name ?? path)]));
  // A bare name may mean a package, or a folder of the document's own `src/`.
  const parents = [
    ...resolveFrom(homeFolders(context), 'src'),
    ...new Set(modules.flatMap(({ path, name }) => (name ? parentOf(path) : []))),
  ];
  const toEntries = (spans: Span[], setting: Sentence): Entry[] =>
    spans
      .filter((span) => names.has(nameOf(trimSlashes(span.text))))
      .map(({ text, offset }) => {
        const folders = [...basesFor(setting, context, setting.text), ...parents];
        return { offset, meanings: [text, ...resolveFrom(folders, trimSlashes(text))] };
      });
  const rows = groupBy(sentences, (each) =>
    each.text.startsWith('#') ? `#${each.headings.slice(0, -1)}` : `${each.headings}`,
  );
  return [
    ...[...rows.values()].map((own) => own.flatMap((sentence) => toEntries(rowHead(sentence, text), sentence))),
    ...sentences.map((each) => toEntries(each.code, each)).filter(({ length }) => length >= FEWEST_IN_SENTENCE),
  ];
}

function rowHead(sentence: Sentence, text: string): Span[] {
  const [first] = sentence.text.matchAll(NAME);
  if (!first) return [];
  const offset = sentence.offset + first.index;
  const before = text.slice(text.lastIndexOf('\n', offset) + 1, offset);
  const after = sentence.text.slice(first.index + first[0].length);
  const isHead = ROW_START.test(before) && (first[0].includes('/') || NAME_END.test(after));
  return isHead ? [{ text: first[0], offset }] : [];
}

function listInDiagram(block: Block, context: Context): Entry[] {
  const top = parseTree(block);
  if (top.length === 0) return [];
  const flatten = (entries: TreeEntry[], folders: string[]): Entry[] => {
    // A level that ends in an ellipsis says itself that it is not complete.
    const isComplete = !entries.some(({ text }) => ELLIPSIS.test(text));
    return entries.flatMap(({ text, offset, children }) => {
      const meanings = resolveFrom(folders, trimSlashes(text));
      // The first row may be only the project's name.
      const isLabel = entries === top && !meanings.some((path) => context.checkout.folders.has(path));
      return [...(isComplete ? [{ offset, meanings }] : []), ...flatten(children, isLabel ? folders : meanings)];
    });
  };
  return flatten(top, basesFor(block, context));
}

/** A module that the document names in code or in a path, however far from the list, is not lacking. */
function namesMentioned({ document }: Context): Set<string> {
  const words = [...document.text.matchAll(NAME)].map(([word]) => word.replace(/\.+$/, ''));
  const marked = [
    ...words.filter((word) => word.includes('/')),
    ...document.sentences.flatMap(({ code }) => code.map(({ text }) => text)),
  ];
  return new Set(marked.flatMap((each) => [each, ...each.split('/')]));
}

function basesFor(setting: Setting, context: Context, before?: string): string[] {
  return [...namedFolders(context, setting, before), ...homeFolders(context)];
}

function trimSlashes(text: string): string {
  return text.replace(/^\/|\/$/g, '');
}
