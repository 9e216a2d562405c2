export interface SyntaxNode {
  type: string;
  isNamed: boolean;
  /** The grammar gives some children a name within their parent. */
  field: string | null;
  start: number;
  end: number;
  text: string;
  parent: SyntaxNode | null;
  children: SyntaxNode[];
}

export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

const FUNCTION =
  /^((generator_)?function(_(declaration|expression|definition|item))?|arrow_function|method_(definition|declaration)|lambda|func_literal|closure_expression)$/;
/** These comments tell a compiler or a runner what to do, so they count as code. */
const DIRECTIVE = /^\/\/ ?(go:|\+build)|@ts-nocheck|@(jest|vitest)-environment|^\/\/ *(unordered )?output:/i;
/** Formatters add and remove these, and the shape of the tree already says what they say. */
const LAYOUT_TOKEN = /^([(),;]|\s*|line_continuation|empty_statement)$/;
const LAYOUT_NODE = /^(parenthesized_expression|formal_parameters|required_parameter)$/;

export function field(node: SyntaxNode | undefined | null, name: string): SyntaxNode | undefined {
  return node?.children.find((child) => child.field === name);
}

/** Lists the children that are neither punctuation nor comments. */
export function parts(node: SyntaxNode | undefined): SyntaxNode[] {
  return node?.children.filter((child) => child.isNamed && !isComment(child)) ?? [];
}

/** Lists a node and what it holds in the order of the text, looking inside only those that `enters` accepts. */
export function descendants(node: SyntaxNode, enters: (node: SyntaxNode) => boolean = () => true): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  const visit = (each: SyntaxNode): void => {
    found.push(each);
    if (enters(each)) each.children.forEach(visit);
  };
  visit(node);
  return found;
}

/** Lists the nodes around a node, from the nearest outwards. */
export function ancestors(node: SyntaxNode): SyntaxNode[] {
  const found: SyntaxNode[] = [];
  for (let each = node.parent; each; each = each.parent) found.push(each);
  return found;
}

export function isFunction(node: SyntaxNode): boolean {
  return node.isNamed && FUNCTION.test(node.type);
}

export function isCall(node: SyntaxNode | undefined | null): boolean {
  return node?.type === 'call_expression' || node?.type === 'call';
}

/** Docstrings and Rust's lint exceptions count as comments, since no test can tell that they are there. */
export function isComment(node: SyntaxNode): boolean {
  if (node.type.endsWith('comment')) return !DIRECTIVE.test(node.text) && !isExampleOutput(node);
  if (node.type === 'inner_attribute_item') return node.text.startsWith('#![allow(');
  const isDocstring =
    node.type === 'expression_statement' &&
    node.children.length === 1 &&
    node.children[0]?.children[0]?.type === 'string_start';
  return isDocstring && !node.text.includes('>>>');
}

/** Go compares what an example prints with the comments that end it. */
function isExampleOutput(comment: SyntaxNode): boolean {
  return ancestors(comment).some(
    ({ type, text }) => type === 'function_declaration' && text.startsWith('func Example'),
  );
}

/** Gives one string for all the ways in which the same code can be formatted and commented. */
export function fingerprint(node: SyntaxNode, omits: (node: SyntaxNode) => boolean = () => false): string {
  if (isComment(node) || omits(node)) return '';
  if (node.type === 'string') return `${node.text.replace(/\\?['"]/g, '"').replaceAll('\r\n', '\n')} `;
  if (node.children.length === 0 || /string_literal$|^template_string$/.test(node.type)) {
    return isLayout(node) ? '' : `${node.text.replaceAll('\r\n', '\n')} `;
  }
  const inner = node.children.map((child) => fingerprint(child, omits)).join('');
  return LAYOUT_NODE.test(node.type) ? inner : `${node.type}<${inner}>`;
}

function isLayout({ type, parent, end }: SyntaxNode): boolean {
  // The arguments of a Rust macro have no shape but their punctuation.
  if (parent?.type === 'token_tree') return type === ',' && parent.children.at(-2)?.end === end;
  return LAYOUT_TOKEN.test(type);
}

/** Spells a chain such as `a.b(1)['c']` as `a.b.c`. */
export function dottedName(node: SyntaxNode | undefined): string {
  if (!node) return '';
  if (isCall(node)) return dottedName(field(node, 'function'));
  if (node.type === 'string') return node.text.slice(1, -1);
  const [first, ...rest] = parts(node);
  if (/^(member_expression|subscript(_expression)?|attribute|selector_expression|scoped_identifier)$/.test(node.type)) {
    return `${dottedName(first)}.${dottedName(rest.at(-1))}`;
  }
  return first ? dottedName(first) : node.text;
}

/** Applies edits that do not overlap. Insertions at one place keep their order. */
export function applyEdits(text: string, edits: readonly TextEdit[]): string {
  let result = '';
  let done = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(done, edit.start) + edit.text;
    done = Math.max(done, edit.end);
  }
  return result + text.slice(done);
}

export function insertion(at: number, text: string): TextEdit {
  return { start: at, end: at, text };
}
