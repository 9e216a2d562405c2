import { type Binding, importBindings } from './imports.ts';
import {
  descendants,
  dottedName,
  field,
  fingerprint,
  isCall,
  isComment,
  isFunction,
  parts,
  type SyntaxNode,
} from './nodes.ts';
import { type Language, parse, type Syntax } from './parse.ts';

/** An item is a statement of a file or of a group of cases, with the comments and attributes that belong to it. */
export interface Item {
  kind: 'import' | 'case' | 'group' | 'other';
  /** A case or a group goes by its title, and any other statement by the names that it declares. */
  name: string;
  declares: string[];
  bindings: Binding[];
  node: SyntaxNode;
  /** Rust's grammar puts attributes beside their item, so they are collected here. */
  attributes: SyntaxNode[];
  /** Items are compared by this fingerprint. That of a group leaves out its body. */
  code: string;
  /** The item starts where the one before it ends, so it includes the blank lines and comments between them. */
  start: number;
  end: number;
  body?: Scope;
}

export interface Scope {
  items: Item[];
  /** One more item would go at this offset. */
  end: number;
}

const JS_GROUP = /^([fx]?describe|context|suite|test\.describe)(\.|$)/;
const JS_CASE = /^([fx]?(it|test)|specify|bench|(t|tap|Deno|QUnit)\.test)(\.|$)/;
/** Some runners hang their hooks and settings on `test`. */
const JS_NO_CASE = /\.((before|after)\w*|use|extend|configure|setTimeout|onFinish)(\.|$)/;

/** Lists the imports, cases, groups and other statements of a file, or returns null if it cannot be parsed. */
export async function outline(path: string, text: string): Promise<Scope | null> {
  const syntax = await parse(path, text);
  return syntax && outlineOf(syntax);
}

export function outlineOf({ root, language, text }: Syntax): Scope {
  return readScope(root, language, text);
}

/** Lists the items of a scope and of all the groups in it. */
export function allItems(scope: Scope): Item[] {
  return scope.items.flatMap((item) => [item, ...(item.body ? allItems(item.body) : [])]);
}

function caseNames(scope: Scope | null): string[] {
  return scope ? allItems(scope).flatMap(({ kind, name }) => (kind === 'case' ? name : [])) : [];
}

/** Names the cases of a text that none of the others has. */
export async function casesOnlyIn(path: string, text: string, ...others: string[]): Promise<string[]> {
  const [own = [], ...known] = await Promise.all(
    [text, ...others].map(async (each) => caseNames(await outline(path, each))),
  );
  return own.filter((name) => !known.some((names) => names.includes(name)));
}

/** Tells whether a JavaScript call declares a case or a group. */
export function declaredByCall(call: SyntaxNode | undefined): 'case' | 'group' | null {
  const callee = isCall(call) ? dottedName(call) : '';
  if (JS_NO_CASE.test(callee)) return null;
  // Without a title, Playwright's `test.skip()` skips the whole file.
  const [title] = parts(field(call, 'arguments'));
  if (/\.(skip|fixme|fail|slow)$/.test(callee) && !/string/.test(title?.type ?? '')) return null;
  return JS_GROUP.test(callee) ? 'group' : JS_CASE.test(callee) ? 'case' : null;
}

function readScope(block: SyntaxNode, language: Language, text: string): Scope {
  const items: Item[] = [];
  let attributes: SyntaxNode[] = [];
  // A Python block has no bracket, and starts after the colon of its class.
  const opening = [...block.children, ...(block.parent?.children ?? [])].find(({ type }) => /^[{:]$/.test(type));
  let start = block.parent ? (opening?.end ?? block.start) : 0;
  for (const node of block.children) {
    const last = items.at(-1);
    if (isComment(node) || !node.isNamed || node.type === 'empty_statement') {
      const endsLine =
        last && attributes.length === 0 && node.type !== '}' && !text.slice(start, node.start).includes('\n');
      if (endsLine) last.end = start = node.start + node.text.trimEnd().length;
    } else if (node.type === 'attribute_item') attributes.push(node);
    else {
      const { kind, name, block: inner } = classify(node, attributes, language);
      const bindings = importBindings(node);
      const declares = bindings?.map((binding) => binding.name) ?? declaredNames(node);
      items.push({
        kind: bindings ? 'import' : kind,
        name: name ?? declares.join(),
        declares,
        bindings: bindings ?? [],
        node,
        attributes,
        code: [...attributes, node].map((each) => fingerprint(each, (part) => part === inner)).join(''),
        start,
        end: node.end,
        body: inner && readScope(inner, language, text),
      });
      [start, attributes] = [node.end, []];
    }
  }
  return { items, end: start };
}

function classify(
  node: SyntaxNode,
  attributes: SyntaxNode[],
  language: Language,
): { kind: Item['kind']; name?: string; block?: SyntaxNode } {
  const definition = field(node, 'definition') ?? node;
  const [name = '', body] = [field(definition, 'name')?.text, field(definition, 'body')];
  if (language === 'javascript') {
    const [expression] = node.type === 'expression_statement' ? parts(node) : [];
    const call = /^(await|unary)_expression$/.test(expression?.type ?? '') ? parts(expression)[0] : expression;
    const kind = declaredByCall(call);
    if (!kind) return { kind: 'other' };
    const args = parts(field(call, 'arguments'));
    const title = args[0]?.text.replace(/^(['"`])(.*)\1$/s, '$2') ?? '';
    const block = field(args.findLast(isFunction), 'body');
    const isGroup = kind === 'group' && block?.type === 'statement_block';
    return isGroup ? { kind, name: title, block } : { kind: 'case', name: title };
  }
  if (language === 'python' && definition.type === 'class_definition') return { kind: 'group', block: body };
  if (body && node.type === 'mod_item') return { kind: 'group', block: body };
  if (body && node.type === 'impl_item') {
    return { kind: 'group', name: node.text.slice(0, body.start - node.start).trim(), block: body };
  }
  const isCase = {
    python: /^test/.test(name),
    go: /^(Test|Benchmark|Example|Fuzz)/.test(name) && name !== 'TestMain',
    rust: attributes.some(marksRustTest),
  }[language];
  return { kind: isCase && isFunction(definition) ? 'case' : 'other' };
}

export function marksRustTest(attribute: SyntaxNode): boolean {
  return /^#\[\s*(\w+::)*(\w*test|test_case|bench|quickcheck)\b/.test(attribute.text);
}

function declaredNames(node: SyntaxNode): string[] {
  const inner = field(node, 'definition') ?? field(node, 'declaration');
  if (inner) return declaredNames(inner);
  const names = node.children.filter((child) => child.field === 'name' && child.isNamed);
  const receiver = field(parts(field(node, 'receiver'))[0], 'type');
  if (receiver) return [`${dottedName(receiver)}.${names[0]?.text}`];
  if (node.type === 'assignment') names.push(...parts(node).slice(0, 1));
  if (names.length > 0) {
    return names
      .flatMap((name) => descendants(name, ({ type }) => !/^(attribute|subscript)$/.test(type)))
      .flatMap(({ type, text }) => (/^(type_)?identifier$|identifier_pattern$/.test(type) ? text : []));
  }
  const holdsDeclarations = /^((lexical|variable|var|const|type)_declaration|var_spec_list|expression_statement)$/;
  if (!holdsDeclarations.test(node.type)) return [];
  return parts(node).flatMap(declaredNames);
}
