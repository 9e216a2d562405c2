import { sameBinding } from '../syntax/imports.ts';
import { descendants, dottedName, fingerprint, isCall, parts } from '../syntax/nodes.ts';
import { allItems, declaredByCall, type Item, outline, type Scope } from '../syntax/outline.ts';
import { type Language, languageOf } from '../syntax/parse.ts';
import {
  appliesToNeighbours,
  appliesToPackage,
  freeNames,
  isMainGuard,
  masksOthers,
  patchesOnLoad,
  runsAlone,
  type Surroundings,
  surroundingsOf,
} from '../syntax/reach.ts';
import { onlyAppendsLines } from '../syntax/shell.ts';
import { addedRows } from '../syntax/tables.ts';

/** Ruby has no grammar here, and its runners load every file into one process. */
const RUBY_REACH = /^(exit|abort|at_exit|RSpec\.configure)\b|^\s*f(it|describe|context)\b/m;

/**
 * Tells whether an edit does nothing but add cases, with their imports and helpers, that can neither reach nor mask the
 * old ones. A row of a table that the tests loop over is a case, and so are lines at the end of a script that names
 * none. `before` is empty for a new file.
 */
export async function onlyAddsCases(path: string, before: string, after: string): Promise<boolean> {
  const [oldText, newText] = [withoutBomOrCrlf(before), withoutBomOrCrlf(after)];
  if (oldText === newText) return true;
  const language = languageOf(path);
  if (!language)
    return oldText === ''
      ? !(path.endsWith('.rb') && RUBY_REACH.test(newText))
      : onlyAppendsLines(path, oldText, newText);
  const [old, fresh] = [await outline(path, oldText), await outline(path, newText)];
  if (!old || !fresh) return false;
  if (old.items.length === 0) return !reachesOtherFiles(fresh, language);
  const isScript = (language === 'javascript' || language === 'python') && !namesCases(old);
  return isScript ? extendsScript(old, fresh) : extendsScope(old, fresh);
}

function withoutBomOrCrlf(text: string): string {
  return text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

function namesCases(scope: Scope): boolean {
  return allItems(scope).some(({ kind, node }) => kind === 'case' || descendants(node).some(declaredByCall));
}

function reachesOtherFiles(file: Scope, language: Language): boolean {
  if (language === 'rust') return file.items.some(masksOthers);
  const surroundings = surroundingsOf(file.items);
  const isScript = language !== 'go' && !namesCases(file);
  const sharesProcess = language !== 'javascript' || !runsAlone(file);
  return file.items.some((item) => {
    // A script may report its own result through its exit code.
    if (isScript && setsExitCode(item)) return false;
    return masksOthers(item) || appliesToPackage(item) || (sharesProcess && patchesOnLoad(item.node, surroundings));
  });
}

function setsExitCode({ node }: Item): boolean {
  return /\b(exit\(|exitCode\b|SystemExit\()/.test(node.text) && !/^[\w.]*exit\(0?\)/.test(node.text);
}

function extendsScope(old: Scope, fresh: Scope): boolean {
  const added = findAdditions(old, fresh);
  if (!added) return false;
  const surroundings = surroundingsOf(added);
  return added.every((item) => isCaseOrHelper(item, surroundings) && !reachesNeighbours(item, surroundings));
}

function extendsScript(old: Scope, fresh: Scope): boolean {
  const added = findAdditions(old, fresh);
  if (!added) return false;
  const surroundings = surroundingsOf(added);
  const lastCheck = fresh.items.findLast((item) => item.kind !== 'import' && !added.includes(item) && !isSignOff(item));
  return added.every((item) => {
    const isAtEnd = item.start >= (lastCheck?.end ?? 0);
    if (/^process\.exitCode = [1-9]/m.test(item.node.text.replace(/^if .*\) /, ''))) return isAtEnd;
    return (isAtEnd || isCaseOrHelper(item, surroundings)) && !reachesNeighbours(item, surroundings);
  });
}

/** Scripts often end by printing that all is well, and new lines go before that. */
function isSignOff({ node }: Item): boolean {
  return /^(console\.log|print)\(/.test(node.text);
}

/** Returns the new items, or null if an old one is changed, gone, or now means something else by one of its names. */
function findAdditions(old: Scope, fresh: Scope): Item[] | null {
  const oldBindings = old.items.flatMap(({ bindings }) => bindings);
  const bindings = fresh.items.flatMap((item) => item.bindings);
  if (!oldBindings.every((binding) => bindings.some((each) => sameBinding(each, binding)))) return null;

  const kept = old.items.filter(({ kind }) => kind !== 'import');
  const added: Item[] = [];
  let next = 0;
  for (const item of fresh.items) {
    const wanted = kept[next];
    if (item.kind === 'import') {
      const gained = item.bindings.filter((binding) => !oldBindings.some((each) => sameBinding(each, binding)));
      // An attribute can switch off an import that the old cases use.
      if (gained.length > 0) added.push({ ...item, bindings: gained, declares: gained.map(({ name }) => name) });
      else if (item.attributes.length > 0 && !old.items.some(({ code }) => code === item.code)) return null;
    } else if (wanted && keeps(wanted, item)) next++;
    else added.push(item);
  }
  const taken = new Set(kept.flatMap(({ node, declares }) => [...declares, ...freeNames(node)]));
  for (const { name } of oldBindings) taken.add(name);
  const redefines = added.some(({ declares }) => declares.some((name) => !/^[_*]?$/.test(name) && taken.has(name)));
  return next === kept.length && !redefines ? added : null;
}

/** Tells whether an item is an old one, perhaps with more cases in its group or more rows in its table. */
function keeps(old: Item, fresh: Item): boolean {
  if (old.code === fresh.code) return !old.body || !fresh.body || extendsScope(old.body, fresh.body);
  const attributes = (item: Item): string => item.attributes.map((each) => fingerprint(each)).join('');
  const rows =
    old.name === fresh.name && attributes(old) === attributes(fresh) ? addedRows(old.node, fresh.node) : null;
  const surroundings = surroundingsOf([]);
  return rows?.every((node) => !masksOthers({ node }) && !patchesOnLoad(node, surroundings)) ?? false;
}

function isCaseOrHelper(item: Item, { own }: Surroundings): boolean {
  const { kind, node, declares, bindings } = item;
  if (kind === 'import') {
    const isPython = node.type === 'import_from_statement';
    return bindings.every(({ name, source }) => (name === '' ? source === 'embed' : name !== '*' || !isPython));
  }
  // A method on a type of the product could make it satisfy an interface.
  if (node.type === 'method_declaration')
    return kind === 'case' || own.has(dottedOwner(item.name)) || /\.[a-z]/.test(item.name);
  if (kind !== 'other' || declares.length > 0 || isMainGuard(node)) return true;
  if (/^(\/\/go:embed|(\w+::)*\w+!)/.test(node.text)) return true;
  // What is left is a loop that declares cases, or a statement that fills in a new helper.
  const [expression] = parts(node);
  return (
    descendants(node).some((each) => isCall(each) && declaredByCall(each)) ||
    own.has(dottedOwner(dottedName(expression)))
  );
}

function dottedOwner(name: string): string {
  return name.replace(/\..*/s, '');
}

function reachesNeighbours(item: Item, surroundings: Surroundings): boolean {
  return masksOthers(item) || appliesToNeighbours(item) || patchesOnLoad(item.node, surroundings);
}
