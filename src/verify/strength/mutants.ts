import { diffArrays } from 'diff';
import { importBindings } from '../syntax/imports.ts';
import {
  applyEdits,
  descendants,
  field,
  fingerprint,
  isCall,
  isComment,
  parts,
  type SyntaxNode,
} from '../syntax/nodes.ts';
import { parse, type Syntax } from '../syntax/parse.ts';
import { inlineTestNodes } from './touched.ts';

export interface Mutant {
  line: number;
  description: string;
  /** The text is the whole file, with this one fault in it. */
  text: string;
}

/** A mutant that survives says more about the test the lower its rank is. */
interface Mutation {
  rank: number;
  node: SyntaxNode;
  replacement: string;
  description?: string;
}

/** Each mutant holds a copy of the file, and only a few are ever run. */
const MAX_MUTANTS = 30;
const MAX_EDIT_LINES = 2000;

const OPERATORS: Record<string, [replacement: string, rank: number]> = {
  '===': ['!==', 1],
  '!==': ['===', 1],
  '==': ['!=', 1],
  '!=': ['==', 1],
  is: ['is not', 1],
  'is not': ['is', 1],
  'not in': ['in', 1],
  '&&': ['||', 2],
  '||': ['&&', 2],
  and: ['or', 2],
  or: ['and', 2],
  '+': ['-', 2],
  '-': ['+', 2],
  '*': ['+', 2],
  '/': ['*', 2],
  '+=': ['-=', 2],
  '-=': ['+=', 2],
  '<': ['<=', 3],
  '<=': ['<', 3],
  '>': ['>=', 3],
  '>=': ['>', 3],
};
const OPERATION =
  /^(binary_(expression|operator)|(boolean|comparison)_operator|augmented_assignment(_expression)?|compound_assignment_expr|assignment_statement)$/;
const BOOLEANS: Record<string, string> = { true: 'false', false: 'true', True: 'False', False: 'True' };
/** These methods return the type that they are called on, so the code builds without them. */
const SAME_TYPE_METHOD =
  /^(trim\w*|[lr]?strip|to(Lower|Upper)Case|lower|upper|replace(All)?|filter|slice|(toS|s)ort(ed)?|reverse|normalize|abs|min|max)$/;
/** Nothing in these runs, or a test is not expected to notice it. */
const NOT_BEHAVIOR =
  /^(type(_annotation|_alias_declaration|_arguments)?|\w+_type|interface_declaration|(inner_)?attribute_item|token_tree|decorator|throw_statement|raise_statement)$/;
const LOGGING = /^(console|log|logger|logging|debug|warnings)\b/;

/** Lists small faults in the lines that a change added or altered, the most telling first. Null if the file cannot be parsed. */
export async function mutants(path: string, before: string, after: string): Promise<Mutant[] | null> {
  const syntax = await parse(path, after);
  if (!syntax || syntax.hasErrors) return null;
  const lineOf = lineFinder(after);
  const changed = changedLines(await parse(path, before), syntax);
  const tests = inlineTestNodes(syntax);
  const isBehavior = (node: SyntaxNode): boolean =>
    !NOT_BEHAVIOR.test(node.type) &&
    !tests.has(node) &&
    !importBindings(node) &&
    !(isCall(node) && LOGGING.test(node.text));
  const found = descendants(syntax.root, isBehavior)
    .filter(isBehavior)
    .flatMap((node) => mutationsOf(node, syntax))
    .map((mutation) => ({ ...mutation, line: lineOf(mutation.node.start) }))
    .filter(({ line }) => changed.has(line))
    .sort((a, b) => a.rank - b.rank);
  // Every line gets one mutant before any gets a second.
  const seen = new Map<number, number>();
  const inTurns = found.map((mutation) => {
    const turn = seen.get(mutation.line) ?? 0;
    seen.set(mutation.line, turn + 1);
    return { ...mutation, turn };
  });
  return inTurns
    .sort((a, b) => a.turn - b.turn)
    .slice(0, MAX_MUTANTS)
    .map(({ line, node, replacement, description }) => ({
      line,
      description: description ?? `${quote(node.text)} becomes ${quote(replacement)}`,
      text: applyEdits(after, [{ start: node.start, end: node.end, text: replacement }]),
    }));
}

function mutationsOf(node: SyntaxNode, syntax: Syntax): Mutation[] {
  const { type, text, parent } = node;
  const isPython = syntax.language === 'python';
  const found: Mutation[] = [];
  if (node.field === 'condition' && /^(if_|elif_|ternary_)/.test(parent?.type ?? '') && !/^let_/.test(type)) {
    const condition = type === 'parenthesized_expression' ? (parts(node)[0] ?? node) : node;
    // The condition stays, so that what it uses is still used.
    const never = { javascript: 'Boolean(0)', python: 'False', go: 'false', rust: 'false' }[syntax.language];
    const replacement = `(${condition.text}) ${isPython ? 'and' : '&&'} ${never}`;
    found.push({ rank: 0, node: condition, replacement, description: `${quote(condition.text)} is never true` });
  }
  const operator = !node.isNamed && parent && OPERATION.test(parent.type) ? OPERATORS[type] : undefined;
  if (operator && parent && !mayBeText(node, parent, syntax)) {
    const [replacement, rank] = operator;
    found.push({
      rank,
      node,
      replacement,
      description: `${quote(text)} becomes ${quote(replacement)} in ${quote(parent.text)}`,
    });
  }
  if (node.isNamed && /^(true|false|boolean_literal)$/.test(type))
    found.push({ rank: 2, node, replacement: BOOLEANS[text] ?? text });
  if (isNumber(node) && /^(0|[1-9]\d{0,8})$/.test(text)) {
    found.push({ rank: 4, node, replacement: String(text === '0' ? 1 : Number(text) - 1) });
  }
  if (/^(string_fragment|string_content|interpreted_string_literal_content)$/.test(type) && isResult(parent)) {
    found.push({ rank: 4, node, replacement: `${text}X` });
  }
  const callee = isCall(node) ? field(node, 'function') : undefined;
  const [receiver, method] = parts(callee);
  if (
    receiver &&
    method &&
    SAME_TYPE_METHOD.test(method.text) &&
    !/^(Math|math|strings|bytes|re|os|np)$/.test(receiver.text)
  ) {
    const dot = callee?.children.at(-2) ?? method;
    found.push({
      rank: 1,
      node: { ...node, start: dot.start },
      replacement: '',
      description: `the call of ${quote(method.text)} is left out`,
    });
  }
  if (isEffect(node)) {
    const replacement = {
      javascript: `if (Boolean(0)) ${text}`,
      python: 'pass',
      go: `if false { ${text} }`,
      rust: `if false { ${text} }`,
    };
    found.push({ rank: 2, node, replacement: replacement[syntax.language], description: `${quote(text)} is left out` });
  }
  return found;
}

/** `+` also joins strings, where `-` would not build or would fail for no reason that concerns the test. */
function mayBeText(operator: SyntaxNode, operation: SyntaxNode, { language }: Syntax): boolean {
  if (!operator.type.startsWith('+') || parts(operation).some(isNumber)) return false;
  return language === 'go' || language === 'rust' || descendants(operation).some(({ type }) => type.includes('string'));
}

function isNumber({ type, isNamed }: SyntaxNode): boolean {
  return isNamed && /^(number|integer|int_literal|integer_literal)$/.test(type);
}

function isResult(literal: SyntaxNode | null): boolean {
  const holder = literal?.parent?.type === 'expression_list' ? literal.parent.parent : literal?.parent;
  return (
    /^(return_|arrow_function|block$|ternary_|conditional_|variable_declarator)/.test(holder?.type ?? '') ||
    literal?.field === 'value'
  );
}

/** Tells whether a statement only calls something or stores a value, so that the code around it builds without it. */
function isEffect(node: SyntaxNode): boolean {
  if (!/^(statement_block|block|statement_list)$/.test(node.parent?.type ?? '') || LOGGING.test(node.text))
    return false;
  if (node.type === 'assignment_statement') return true;
  const [expression] = node.type === 'expression_statement' ? parts(node) : [];
  if (/^(super|panic)\(/.test(node.text) || !expression) return false;
  const storesInObject = /^assignment/.test(expression.type) && field(expression, 'left')?.type !== 'identifier';
  return isCall(expression) || storesInObject;
}

/** Compares lines by their tokens, so that a comment or an indent changes none. */
function changedLines(old: Syntax | null, fresh: Syntax): Set<number> {
  const [oldLines, lines] = [old ? tokensByLine(old) : new Map<number, string>(), tokensByLine(fresh)];
  if (old && fingerprint(old.root) === fingerprint(fresh.root)) return new Set();
  const changes = diffArrays([...oldLines.values()], [...lines.values()], { maxEditLength: MAX_EDIT_LINES });
  const numbers = [...lines.keys()];
  if (!changes) {
    const known = new Set(oldLines.values());
    return new Set(numbers.filter((line) => !known.has(lines.get(line) ?? '')));
  }
  const isAdded = changes.flatMap(({ added, removed, value }) => (removed ? [] : value.map(() => added)));
  return new Set(numbers.filter((_, index) => isAdded[index]));
}

function tokensByLine({ root, text }: Syntax): Map<number, string> {
  const lineOf = lineFinder(text);
  const lines = new Map<number, string>();
  for (const node of descendants(root, (each) => !isComment(each))) {
    const token = node.children.length === 0 && !/^['"]$/.test(node.text) ? fingerprint(node) : '';
    if (token) lines.set(lineOf(node.start), (lines.get(lineOf(node.start)) ?? '') + token);
  }
  return lines;
}

function lineFinder(text: string): (offset: number) => number {
  const lines = new Uint32Array(text.length + 1);
  for (let offset = 0, line = 1; offset <= text.length; offset++) {
    lines[offset] = line;
    if (text[offset] === '\n') line++;
  }
  return (offset) => lines[offset] ?? 0;
}

function quote(code: string): string {
  const line = code.replace(/\s+/g, ' ');
  return `\`${line.length > 60 ? `${line.slice(0, 59)}…` : line}\``;
}
