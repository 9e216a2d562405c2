import {
  applyEdits,
  descendants,
  field,
  insertion,
  isComment,
  isFunction,
  parts,
  type SyntaxNode,
  type TextEdit,
} from '../syntax/nodes.ts';
import { type Language, languageOf, parse, type Syntax } from '../syntax/parse.ts';
import { functionName, ownNodes, touchedFunctions } from './touched.ts';

type Manner = Syntax & { throws: boolean };
type Hollower = (node: SyntaxNode, body: SyntaxNode, manner: Manner) => TextEdit[];

const HOLLOWERS: Record<Language, Hollower> = {
  javascript: hollowJavaScript,
  python: hollowPython,
  go: hollowGo,
  rust: hollowRust,
};

const RUST_EMPTY_VALUES: [type: RegExp, value: string][] = [
  [/^\(\)$/, '()'],
  [/^bool$/, 'false'],
  [/^[iu](\d+|size)$/, '0'],
  [/^f(32|64)$/, '0.0'],
  [/^&('\w+ )?str$/, '""'],
  [/^String$/, 'String::new()'],
  [/^Vec</, 'Vec::new()'],
  [/^Option</, 'None'],
  [/^(\w+::)*fmt::Result$/, 'Ok(())'],
];

export interface Hollowed {
  text: string;
  functions: string[];
  /** The file did not have these functions before. */
  added: string[];
}

export interface HollowOptions {
  /** Only the functions that this accepts are hollowed. */
  chooses?: (name: string, isNew: boolean) => boolean;
  /** The functions throw or panic instead of returning, which shows whether a test calls them at all. */
  throws?: boolean;
}

/**
 * Makes each function that a change touched return at once. Text is only added, so a test that reads the source finds all
 * that it found before. Returns null for a file that cannot be parsed.
 */
export async function hollow(
  path: string,
  before: string,
  after: string,
  { chooses = () => true, throws = false }: HollowOptions = {},
): Promise<Hollowed | null> {
  const syntax = await parse(path, after);
  if (!syntax || syntax.hasErrors) return null;
  const old = await parse(path, before);
  const oldNames = new Set(old ? descendants(old.root).filter(isFunction).map(functionName) : []);
  const isNew = (name: string): boolean => !oldNames.has(name);
  const touched = touchedFunctions(old, syntax).filter((node) =>
    chooses(functionName(node), isNew(functionName(node))),
  );
  const edits = touched.flatMap((node) =>
    HOLLOWERS[syntax.language](node, field(node, 'body') ?? node, { ...syntax, throws }),
  );
  // A constructor that returns early leaves fields unset, and no expression hides that from the type checker.
  if (syntax.language === 'javascript' && touched.some(isConstructor)) {
    edits.unshift(insertion(/^\uFEFF?(#!.*\r?\n)?/.exec(after)?.[0].length ?? 0, '// @ts-nocheck\n'));
  }
  const functions = [...new Set(touched.map(functionName))];
  return { text: applyEdits(after, edits), functions, added: functions.filter(isNew) };
}

/** Appends new code to the old as a comment or a bare string, where only a test that reads the source can find it. */
export function withInertText(path: string, old: string, code: string): string {
  const language = languageOf(path);
  if (language === 'python') return `${old}\nr'''\n${code.replaceAll("'''", '"""')}\n'''\n`;
  const head = old || (language === 'go' ? (/^package \w+/m.exec(code)?.[0] ?? '') : '');
  return `${head}\n/*\n${code.replaceAll('*/', '* /').replaceAll('/*', '/ *')}\n*/\n`;
}

/** The type checker cannot see through the condition, so the code after it stays reachable and keeps its narrowed types. */
function hollowJavaScript(node: SyntaxNode, body: SyntaxNode, { isTypeScript, throws }: Manner): TextEdit[] {
  const value = throws ? '(function () { throw new Error(); })()' : 'undefined';
  const nothing = isTypeScript ? `(${value} as never)` : `/** @type {never} */ (${value})`;
  if (body.type !== 'statement_block') return [insertion(body.start, `Boolean(1) ? ${nothing} : `)];
  const statements = parts(body);
  const prologue = statements.filter((_, index) => statements.slice(0, index + 1).every(isDirective));
  const superCall = isConstructor(node) ? statements.find((each) => ownNodes(each).some(isSuperCall)) : undefined;
  const hasResult =
    field(node, 'return_type') !== undefined ||
    ownNodes(node).some((each) => each.type === 'return_statement' && parts(each).length > 0);
  const last = superCall ?? prologue.at(-1);
  const result = hasResult && !isConstructor(node) ? ` ${nothing}` : '';
  const exit = ` if (Boolean(1)) ${throws ? 'throw new Error()' : `return${result}`};`;
  return [insertion(last?.end ?? body.start + 1, last && !last.text.endsWith(';') ? `;${exit}` : exit)];
}

function isConstructor(node: SyntaxNode): boolean {
  return node.type === 'method_definition' && field(node, 'name')?.text === 'constructor';
}

function isSuperCall(node: SyntaxNode): boolean {
  return node.type === 'super' && node.field === 'function';
}

function isDirective(statement: SyntaxNode): boolean {
  return statement.type === 'expression_statement' && parts(statement)[0]?.type === 'string';
}

function hollowPython(node: SyntaxNode, body: SyntaxNode, { throws }: Manner): TextEdit[] {
  if (node.type === 'lambda') return [insertion(body.start, `${throws ? '1 / 0' : 'None'} if True else `)];
  const first = parts(body).find((statement) => !isDirective(statement));
  if (!first) return [];
  const lead = node.text.slice(0, first.start - node.start);
  const lineStart = /\r?\n[ \t]*$/.exec(lead)?.[0];
  return [insertion(first.start, `${throws ? 'raise RuntimeError' : 'return'}${lineStart ?? '; '}`)];
}

function hollowGo(node: SyntaxNode, body: SyntaxNode, { throws }: Manner): TextEdit[] {
  if (throws) return [insertion(body.start + 1, ' if true { panic(0) };')];
  const result = field(node, 'result');
  const results = result?.type === 'parameter_list' ? parts(result) : result ? [result] : [];
  const exit = (values: string[]): TextEdit => insertion(body.start + 1, ` if true { return ${values.join(', ')} };`);
  if (result?.type === 'parameter_list' && results.some((each) => field(each, 'name'))) return [exit([])];
  const needed = new Set(['new', ...(result?.text.match(/\w+/g) ?? [])]);
  const parameters = [field(node, 'receiver'), field(node, 'parameters')].flatMap(parts).flatMap(parts);
  if (!result || !parameters.some((each) => each.field === 'name' && needed.has(each.text))) {
    return [exit(results.map(({ text }) => `*new(${text})`))];
  }
  // A parameter hides a name that the zero values would need, so the results get names and keep their own.
  const named = results.map(({ start }) => insertion(start, '_ '));
  const isList = result.type === 'parameter_list';
  return [...(isList ? named : [insertion(result.start, '(_ '), insertion(result.end, ')')]), exit([])];
}

function hollowRust(node: SyntaxNode, body: SyntaxNode, { throws }: Manner): TextEdit[] {
  if (node.type === 'closure_expression') {
    return [insertion(body.start, '{ if true { panic!() }; '), insertion(body.end, ' }')];
  }
  const type = field(node, 'return_type');
  const value = type ? emptyRustValue(type) : '';
  const attribute = body.children.findLast(
    (each) => each.type === 'inner_attribute_item' || (isComment(each) && field(each, 'inner')),
  );
  return [
    insertion(
      attribute?.end ?? body.start + 1,
      ` if true { ${throws || value === null ? 'panic!()' : `return ${value}`} };`,
    ),
  ];
}

function emptyRustValue(type: SyntaxNode): string | null {
  if (!/^(\w+::)*Result</.test(type.text)) return RUST_EMPTY_VALUES.find(([form]) => form.test(type.text))?.[1] ?? null;
  const success = parts(field(type, 'type_arguments')).find((each) => each.type !== 'lifetime');
  const value = success && emptyRustValue(success);
  return value ? `Ok(${value})` : null;
}
