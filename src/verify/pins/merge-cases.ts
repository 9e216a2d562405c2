import { type Binding, sameBinding } from '../syntax/imports.ts';
import { applyEdits, insertion, type TextEdit } from '../syntax/nodes.ts';
import { allItems, type Item, outline, type Scope } from '../syntax/outline.ts';
import { isMainGuard } from '../syntax/reach.ts';
import { undoesEdit } from './undone-edits.ts';

/** Both `newer` and `older` started from `base`. */
export interface Versions<T = string> {
  newer: T;
  older: T;
  base: T;
}

export interface MergeOptions {
  /** The newer version is meant to change what the older one added. */
  revises?: boolean;
  /** No verifier names the older version's cases, so one whose name is taken can get another. */
  mayRename?: boolean;
}

interface Merge extends MergeOptions {
  texts: Versions;
}

const EMPTY: Scope = { items: [], end: 0 };

/**
 * Applies the older version's edits to the newer one, statement by statement, or returns null where the two disagree.
 * git would call two additions at one place a conflict.
 */
export async function mergeCases(path: string, texts: Versions, options: MergeOptions = {}): Promise<string | null> {
  const [newer, older, base] = await Promise.all(
    [texts.newer, texts.older, texts.base].map((text) => outline(path, text)),
  );
  if (!newer || !older || !base) return null;
  // A version that holds a case which the older one added was written on top of it.
  const codes = (scope: Scope): Set<string> => new Set(allItems(scope).map(({ code }) => code));
  const [inNewer, inBase] = [codes(newer), codes(base)];
  const buildsOn = allItems(older).some(({ kind, code }) => kind === 'case' && inNewer.has(code) && !inBase.has(code));
  const edits = mergeScope({ newer, older, base }, { ...options, texts, revises: options.revises || buildsOn });
  return edits && applyEdits(texts.newer, edits);
}

/** Merges a script that has no named cases by the lines that each version appended. Returns null if either did more. */
export function mergeLines({ newer, older, base }: Versions): string | null {
  if (!newer.startsWith(base) || !older.startsWith(base)) return null;
  if (newer.includes(older.slice(base.length))) return newer;
  const lines = (text: string): string[] => text.replace(/\n$/, '').split('\n');
  const [ours, theirs] = [lines(newer), lines(older)];
  const parting = ours.findIndex((line, index) => line !== theirs[index]);
  return parting < 0 ? older : `${[...theirs, ...ours.slice(parting)].join('\n')}\n`;
}

function mergeScope(scopes: Versions<Scope>, merge: Merge): TextEdit[] | null {
  const { newer, older, base } = scopes;
  const [inNewer, inOlder] = [pairUp(base.items, newer.items), pairUp(base.items, older.items)];
  const additions = (scope: Scope, pairs: Map<Item, Item>): Item[] => {
    const old = new Set(pairs.values());
    return scope.items.filter((item) => item.kind !== 'import' && !old.has(item));
  };
  const added = additions(older, inOlder);
  const twins = pairUp(added, additions(newer, inNewer));
  const edits = base.items
    .filter(({ kind }) => kind !== 'import')
    .map((item) => mergeOldItem(item, inNewer.get(item), inOlder.get(item), merge));
  for (const item of added) {
    const twin = twins.get(item);
    if (twin?.body && item.body && twin.code === item.code) {
      edits.push(mergeScope({ newer: twin.body, older: item.body, base: EMPTY }, merge));
    } else if (!twin || (!merge.revises && deepCode(twin) !== deepCode(item))) {
      let text = merge.texts.older.slice(item.start, item.end);
      // A title may be used twice, but a second function or constant would replace the first.
      if (twin && item.declares.length > 0) {
        if (item.kind !== 'case' || !merge.mayRename) return null;
        text = text.replace(new RegExp(`(?<=(def|func|fn) ${item.name})\\b`), freeSuffix(item.name, merge.texts));
      }
      const follower = base.items.find((each) => (inOlder.get(each)?.start ?? -1) > item.start && inNewer.has(each));
      const user = item.kind === 'other' ? firstUser(item, newer, twins) : undefined;
      // `unittest.main()` runs only the cases above it.
      const guard = newer.items.find(({ node }) => isMainGuard(node));
      const at = Math.min(...[follower && inNewer.get(follower), user, guard].map((each) => each?.start ?? newer.end));
      edits.push([place(at, text)]);
    }
  }
  if (edits.includes(null)) return null;
  const all = edits.flatMap((each) => each ?? []);
  const imports = mergeImports(scopes, merge.texts, all.map(({ text }) => text).join('\n'));
  return imports && [...imports, ...all];
}

function freeSuffix(name: string, { newer, older }: Versions): string {
  let number = 2;
  while (`${newer}${older}`.includes(`${name}_${number}`)) number++;
  return `_${number}`;
}

/** A second declaration of a name hides the first, so a merge that makes one has lost a case. */
export async function repeatsAName(path: string, text: string): Promise<boolean> {
  const repeats = ({ items }: Scope): boolean => {
    const names = items.flatMap(({ kind, declares }) => (kind === 'import' ? [] : declares));
    return new Set(names).size < names.length || items.some(({ body }) => body && repeats(body));
  };
  return repeats((await outline(path, text)) ?? EMPTY);
}

/** A helper must come before a group that both versions have, since the cases that are merged into it may use it. */
function firstUser(helper: Item, newer: Scope, twins: Map<Item, Item>): Item | undefined {
  const later = [...twins].filter(([item]) => item.body && item.start > helper.start).map(([, twin]) => twin);
  return newer.items.find((item) => later.includes(item));
}

function mergeOldItem(base: Item, newer: Item | undefined, older: Item | undefined, merge: Merge): TextEdit[] | null {
  if (older ? deepCode(older) === deepCode(base) : !newer) return [];
  if (!newer) return merge.revises ? [] : null;
  const text = (item: Item | undefined, version: keyof Versions): string =>
    item ? merge.texts[version].slice(item.start, item.end) : '';
  if (deepCode(newer) === deepCode(base)) return [{ start: newer.start, end: newer.end, text: text(older, 'older') }];
  if (newer.body && older?.body && base.body && [base.code, newer.code].includes(older.code)) {
    return mergeScope({ newer: newer.body, older: older.body, base: base.body }, merge);
  }
  return undoesEdit(text(newer, 'newer'), text(older, 'older'), text(base, 'base')) ? null : [];
}

function mergeImports({ newer, older, base }: Versions<Scope>, texts: Versions, addedCode: string): TextEdit[] | null {
  const [own, old] = [newer.items.flatMap((item) => item.bindings), base.items.flatMap((item) => item.bindings)];
  const lacks = (known: Binding[], binding: Binding): boolean =>
    !known.some((each) => sameBinding(each, binding) || isNodesOwn(each, binding));
  const words = new Set(addedCode.match(/\w+/g));
  const edits: TextEdit[] = [];
  for (const item of older.items) {
    const missing = item.bindings.filter((each) => lacks(own, each) && (lacks(old, each) || words.has(each.name)));
    if (missing.some(({ name }) => !/^[_*]?$/.test(name) && own.some((each) => each.name === name))) return null;
    const isGo = item.node.type === 'import_declaration';
    const unlisted = missing.filter((binding) => {
      const list = own.filter((each) => each.list !== undefined && each.list === (isGo ? 'go' : binding.list));
      // gofmt wants the imports in order.
      const next = isGo ? list.find(({ source }) => source > binding.source) : undefined;
      const last = list.at(-1);
      if (next) edits.push(insertion(next.node.start, `${binding.node.text}\n\t`));
      else if (last) edits.push(insertion(last.node.end, `${isGo ? '\n\t' : ', '}${binding.node.text}`));
      return !last;
    });
    const at = newer.items.findLast(({ kind, node }) => kind === 'import' || node.type === 'package_clause')?.end;
    const add = (text: string): number => edits.push(place(at ?? newer.items[0]?.start ?? newer.end, text));
    if (unlisted.length === 0) continue;
    if (isGo) for (const { node } of unlisted) add(`import ${node.text}`);
    else if (unlisted.length === item.bindings.length) add(texts.older.slice(item.start, item.end));
    else {
      // The statement names more than the newer version's own import of that module, and takes its place.
      const narrower = newer.items.find(
        ({ bindings }) => bindings.length > 0 && bindings.every((each) => !lacks(item.bindings, each)),
      );
      if (!narrower) return null;
      edits.push({ start: narrower.node.start, end: narrower.node.end, text: item.node.text });
    }
  }
  return edits;
}

/** Node offers `test` and `assert` under several spellings, which serve each other's cases. */
function isNodesOwn(...bindings: [Binding, Binding]): boolean {
  const [a, b] = bindings;
  return a.name === b.name && bindings.every(({ source }) => /^(node:)?(test|assert(\/strict)?)$/.test(source));
}

/** Puts an item on lines of its own. */
function place(at: number, text: string): TextEdit {
  if (at === 0) return insertion(0, `${text.trimStart()}\n`);
  return insertion(at, /^\r?\n/.test(text) ? text : `\n${text}`);
}

/** Pairs items that have the same code, and then those that have the same name. */
function pairUp(items: Item[], others: Item[]): Map<Item, Item> {
  const pairs = new Map<Item, Item>();
  const free = new Set(others);
  const byName = ({ kind, name, node }: Item): string => `${kind} ${name || node.text.split('\n', 1)[0]}`;
  for (const key of [deepCode, byName]) {
    const waiting = new Map<string, Item[]>();
    for (const other of free) waiting.set(key(other), [...(waiting.get(key(other)) ?? []), other]);
    for (const item of items) {
      const twin = pairs.has(item) ? undefined : waiting.get(key(item))?.shift();
      if (twin && free.delete(twin)) pairs.set(item, twin);
    }
  }
  return pairs;
}

function deepCode(item: Item): string {
  return item.body ? `${item.code}{${item.body.items.map(deepCode).join('')}}` : item.code;
}
