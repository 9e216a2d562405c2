import { inlineTestItems } from '../protected/inline-tests.ts';
import { importBindings } from '../syntax/imports.ts';
import {
  ancestors,
  descendants,
  dottedName,
  field,
  fingerprint,
  isCall,
  isComment,
  isFunction,
  parts,
  type SyntaxNode,
} from '../syntax/nodes.ts';
import { outlineOf } from '../syntax/outline.ts';
import type { Syntax } from '../syntax/parse.ts';
import { isMainGuard } from '../syntax/reach.ts';

const WRAPPER = /^(parenthesized_expression|arguments|argument_list|expression_list|(as|satisfies)_expression)$/;
const DATA =
  /^(string|template_string|regex|number|integer|float|true|false|(\w*string|int|integer|float|rune|char|boolean)_literal|attribute_item)$/;
/** These statements only pass names on. */
const NAMES_ONLY = /^(__all__\b[^\])]*[\])]|export [^=(]*from ['"].*|require\(['"][^)]*\)|#\[cfg\(test\)\])$/;
const CLASS = /^(class|(abstract_)?class_declaration|class_definition|impl_item|trait_item|mod_item)$/;

/**
 * Chooses the functions to hollow for a change, none inside another. A test that only looks for a function must still
 * find it, so whatever builds the module, or hands out functions, gives way to the functions inside it.
 */
export function touchedFunctions(before: Syntax | null, after: Syntax): SyntaxNode[] {
  const old = before ? descendants(before.root).filter(isFunction) : [];
  const key = (node: SyntaxNode, code: string): string => `${functionName(node)} ${code}`;
  const oldCode = new Set(old.map((node) => key(node, fingerprint(node))));
  const oldLogic = new Set(old.map((node) => key(node, ownLogic(node))));
  const oldNames = new Set(old.map(functionName));
  const tests = inlineTestNodes(after);
  const hasFactories = after.language === 'javascript' || after.language === 'python';
  const builders = hasFactories ? moduleBuilders(after.root) : new Set<SyntaxNode>();

  const choose = (parent: SyntaxNode, all: boolean): SyntaxNode[] =>
    innerFunctions(parent, tests).flatMap((node) => {
      if (!all && oldCode.has(key(node, fingerprint(node)))) return [];
      if (builders.has(node)) {
        const inner = choose(node, all);
        return inner.length > 0 ? inner : choose(node, true);
      }
      const keepsLogic = !oldNames.has(functionName(node)) || oldLogic.has(key(node, ownLogic(node)));
      const inner = hasFactories && keepsLogic && isFactory(node) ? choose(node, all) : [];
      return inner.length > 0 ? inner : [node];
    });
  return choose(after.root, false);
}

/** Tells whether a change altered a value outside all functions, such as a constant, a table or a struct's tag. */
export function changesData(before: Syntax | null, after: Syntax): boolean {
  const listData = (syntax: Syntax): string => {
    const tests = inlineTestNodes(syntax);
    const holdsData = (node: SyntaxNode): boolean =>
      node === syntax.root ||
      !(isFunction(node) || isComment(node) || tests.has(node) || importBindings(node) || NAMES_ONLY.test(node.text));
    const values = descendants(syntax.root, holdsData).filter((node) => DATA.test(node.type) && holdsData(node));
    return values.map((node) => fingerprint(node)).join('');
  };
  return (before ? listData(before) : '') !== listData(after);
}

export function inlineTestNodes(syntax: Syntax): Set<SyntaxNode> {
  return new Set(syntax.language === 'rust' ? inlineTestItems(outlineOf(syntax)).map(({ node }) => node) : []);
}

/** Names a function by what declares it and the classes and functions around it, such as `Cart.total`. */
export function functionName(node: SyntaxNode): string {
  const owners = ancestors(node).filter((each) => isFunction(each) || CLASS.test(each.type));
  const receiver = dottedName(field(parts(field(node, 'receiver'))[0], 'type'));
  return [...owners.reverse().map(ownName), receiver, ownName(node) || '(anonymous)'].filter(Boolean).join('.');
}

function ownName(node: SyntaxNode): string {
  if (node.type === 'impl_item') return dottedName(field(node, 'type'));
  const holder = ancestors(node).find(({ type }) => !WRAPPER.test(type));
  const label = isFunction(holder ?? node)
    ? undefined
    : (field(holder, 'name') ?? field(holder, 'key') ?? field(holder, 'left') ?? field(holder, 'property'));
  return (field(node, 'name') ?? label)?.text ?? '';
}

function innerFunctions(parent: SyntaxNode, skipped = new Set<SyntaxNode>()): SyntaxNode[] {
  return ownNodes(parent, skipped).filter((node) => isFunction(node) && field(node, 'body') && !skipped.has(node));
}

/** Lists what is in a function, without what is in the functions inside it. */
export function ownNodes(parent: SyntaxNode, skipped = new Set<SyntaxNode>()): SyntaxNode[] {
  return descendants(parent, (node) => node === parent || !(isFunction(node) || skipped.has(node))).slice(1);
}

/** Fingerprints a function apart from the functions that it defines and returns. */
function ownLogic(node: SyntaxNode): string {
  const definesFunction = (each: SyntaxNode): boolean =>
    isFunction(each) || (each.type === 'lexical_declaration' && isFunction(field(parts(each)[0], 'value') ?? each));
  const body = field(node, 'body');
  return fingerprint(node, (each) => {
    const isResult = each.type === 'return_statement' || (each === body && !/block$/.test(each.type));
    return each !== node && (isResult || definesFunction(each));
  });
}

/** Tells whether all that a function returns is functions of its own: one, a class, or an object of them. */
function isFactory(node: SyntaxNode): boolean {
  const own = ownNodes(node);
  const names = new Set(own.filter((each) => isFunction(each) || CLASS.test(each.type)).map(ownName));
  const isMadeOfFunctions = (value: SyntaxNode | undefined): boolean => {
    if (!value) return false;
    if (isFunction(value) || value.type === 'class' || names.has(value.text)) return true;
    if (value.type === 'pair') return isMadeOfFunctions(field(value, 'value'));
    if (WRAPPER.test(value.type)) return isMadeOfFunctions(parts(value)[0]);
    return /^(object|dictionary)$/.test(value.type) && parts(value).every(isMadeOfFunctions);
  };
  const body = field(node, 'body');
  if (!body?.type.endsWith('block')) return isMadeOfFunctions(body);
  const results = own.filter(({ type }) => type === 'return_statement');
  return results.length > 0 && results.every((result) => isMadeOfFunctions(parts(result)[0]));
}

/** Finds the functions that define other functions while the module loads: wrappers, factories and decorators. */
function moduleBuilders(root: SyntaxNode): Set<SyntaxNode> {
  const builders = new Set<SyntaxNode>();
  const known = new Map<string, SyntaxNode>();
  const scopes = [root];
  for (const scope of scopes) {
    const inner = innerFunctions(scope);
    for (const node of inner) known.set(ownName(node), node);
    const calls = ownNodes(scope).filter((node) => node.type === 'decorator' || (isCall(node) && buildsModule(node)));
    const called = calls.flatMap((call) => known.get(dottedName(call)) ?? []);
    for (const node of [...inner.filter(runsOnTheSpot), ...called]) {
      const definesFunctions = innerFunctions(node).some(
        (each) => !isCallback(each) || (runsOnTheSpot(each) && innerFunctions(each).length > 0),
      );
      const isDecorator = calls.some((call) => call.type === 'decorator' && known.get(dottedName(call)) === node);
      const isLoader = runsOnTheSpot(node) && /\b(exports|define)\b/.test(node.text);
      if (builders.has(node) || !(definesFunctions || isLoader || isDecorator)) continue;
      builders.add(node);
      scopes.push(node);
    }
  }
  return builders;
}

/** A call such as `main()` runs the program. One whose result is kept, or that is given the exports, builds the module. */
function buildsModule(call: SyntaxNode): boolean {
  const around = ancestors(call);
  if (around.some(isMainGuard)) return false;
  const isKept = around.some(({ type }) =>
    /^(variable_declarator|assignment(_expression)?|export_statement|return_statement)$/.test(type),
  );
  return isKept || /\b(exports|module|prototype|globalThis)\b/.test(field(call, 'arguments')?.text ?? '');
}

function runsOnTheSpot(node: SyntaxNode): boolean {
  const user = ancestors(node).find(({ type }) => !WRAPPER.test(type));
  if (user?.type === 'member_expression') return /^(call|apply)$/.test(field(user, 'property')?.text ?? '');
  if (!isCall(user)) return false;
  const callee = field(user, 'function');
  const callsLiteral = descendants(callee ?? node, ({ type }) => WRAPPER.test(type)).some(isFunction);
  return callsLiteral || /^define$|\.(forEach|map|reduce)$/.test(dottedName(callee));
}

function isCallback(node: SyntaxNode): boolean {
  return /^argument/.test(node.parent?.type ?? '');
}
