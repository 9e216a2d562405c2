import { dottedName, field, isCall, parts, type SyntaxNode } from './nodes.ts';

/** An import statement makes one binding for each name that it brings in. */
export interface Binding {
  /** The local name is `*` for all names, and empty where the module is loaded only for its effects. */
  name: string;
  source: string;
  /** The name in its module is empty where the module itself is bound. */
  imported: string;
  node: SyntaxNode;
  /** Bindings with the same value here can share one list of names. */
  list?: string;
}

/** Returns null for a statement that is no import. */
export function importBindings(statement: SyntaxNode): Binding[] | null {
  switch (statement.type) {
    case 'import_statement':
      return field(statement, 'name') ? pythonBindings(statement) : moduleBindings(statement);
    case 'import_from_statement':
    case 'future_import_statement':
      return pythonBindings(statement);
    case 'lexical_declaration':
    case 'variable_declaration':
      return requireBindings(statement);
    case 'import_declaration':
      return goBindings(statement);
    case 'use_declaration':
      return rustBindings(field(statement, 'argument'), '');
    default:
      return null;
  }
}

function moduleBindings(statement: SyntaxNode): Binding[] {
  const [clause] = parts(statement);
  const source = dottedName(field(statement, 'source') ?? field(clause, 'source'));
  if (clause?.type === 'string') return [{ name: '', source, imported: '', node: statement }];
  const list = `${/^import\s+type\b/.test(statement.text) ? 'type' : 'import'} ${source}`;
  return parts(clause).flatMap((node): Binding[] => {
    if (node.type !== 'named_imports') return [{ name: dottedName(node), source, imported: '', node }];
    return parts(node).map((each) => named(each, source, list));
  });
}

function requireBindings(statement: SyntaxNode): Binding[] | null {
  const [declarator, ...more] = parts(statement);
  const [pattern, value] = [field(declarator, 'name'), field(declarator, 'value')];
  const call = value?.type === 'await_expression' ? parts(value)[0] : value;
  if (!pattern || more.length > 0 || !isCall(call)) return null;
  if (!/^(require|import)$/.test(field(call, 'function')?.text ?? '')) return null;
  const source = dottedName(field(call, 'arguments'));
  if (pattern.type !== 'object_pattern') return [{ name: pattern.text, source, imported: '', node: pattern }];
  return parts(pattern).map((node) => named(node, source, `require ${source}`));
}

function pythonBindings(statement: SyntaxNode): Binding[] {
  const source = statement.type === 'future_import_statement' ? '__future__' : field(statement, 'module_name')?.text;
  return parts(statement).flatMap((node): Binding[] => {
    if (node.field === 'module_name') return [];
    if (source !== undefined) return [named(node, source, source)];
    const { name, imported } = named(node, '', '');
    return [{ name, source: imported, imported: '', node }];
  });
}

function goBindings(statement: SyntaxNode): Binding[] {
  const [first] = parts(statement);
  const list = first?.type === 'import_spec_list' ? 'go' : undefined;
  return parts(list ? first : statement).map((node) => {
    const source = field(node, 'path')?.text.slice(1, -1) ?? '';
    const name = field(node, 'name')?.text ?? source.replace(/[/.]v\d+$/, '').replace(/.*\//, '');
    return { name: name === '_' ? '' : name === '.' ? '*' : name, source, imported: '', node, list };
  });
}

function rustBindings(node: SyntaxNode | undefined, prefix: string): Binding[] {
  if (!node) return [];
  if (node.type === 'use_list') return parts(node).flatMap((each) => rustBindings(each, prefix));
  if (node.type === 'scoped_use_list') {
    return rustBindings(field(node, 'list'), `${prefix}${field(node, 'path')?.text ?? ''}::`);
  }
  const path = prefix + (node.type === 'use_as_clause' ? field(node, 'path')?.text : node.text);
  const segments = path.replace(/::self$/, '').split('::');
  const imported = segments.pop() ?? '';
  const name = field(node, 'alias')?.text ?? imported;
  return [{ name, source: segments.join('::'), imported, node, list: prefix || undefined }];
}

/** Reads `a`, `a as b` or `a: b`. */
function named(node: SyntaxNode, source: string, list: string): Binding {
  const imported = (field(node, 'name') ?? field(node, 'key') ?? node).text;
  return { name: (field(node, 'alias') ?? field(node, 'value'))?.text ?? imported, source, imported, node, list };
}

export function sameBinding(a: Binding, b: Binding): boolean {
  const bare = (source: string): string => source.replace(/^node:/, '');
  return a.name === b.name && a.imported === b.imported && bare(a.source) === bare(b.source);
}
