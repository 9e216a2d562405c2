import { applyEdits, field, fingerprint, insertion, isCall, parts, type SyntaxNode } from '../syntax/nodes.ts';
import { parse } from '../syntax/parse.ts';
import { ownNodes } from './touched.ts';

type Words = ReadonlySet<string>;

const BINDING = /^(variable_declarator|assignment(_expression)?|pair|(const|var)_spec|(const|static)_item)$/;
const CLASS = /^class(_declaration|_definition)?$/;
const BORROWED_OR_EMPTY = /^(identifier|member_expression|attribute|null|undefined|none|ellipsis)$/;
const CONTROL_FLOW = /^(if|for|for_in|while|try|with|switch)_statement$/;

/**
 * A stub needs no function of its own: it may be another name for one, or an empty class. This makes each new one that the
 * tests name an empty function, and returns null if there is none.
 */
export async function hollowStandIns(
  path: string,
  before: string,
  after: string,
  words: Words,
): Promise<string | null> {
  const syntax = await parse(path, after);
  if (syntax?.language !== 'javascript' && syntax?.language !== 'python') return null;
  const named = (await findNewNodes(path, before, after)).filter((node) => words.has(declaredName(node)));
  const values = named.flatMap((node) => boundValue(node) ?? []).filter(({ type }) => BORROWED_OR_EMPTY.test(type));
  if (values.length === 0 && !named.some((node) => isEmptyClass(boundValue(node) ?? node))) return null;
  const nothing = syntax.isTypeScript ? '(function () {} as never)' : '/** @type {never} */ (function () {})';
  const instead = syntax.language === 'python' ? '(lambda *_, **__: None) if True else ' : `Boolean(1) ? ${nothing} : `;
  return applyEdits(
    after,
    values.map(({ start }) => insertion(start, instead)),
  );
}

/** Tells whether the tests may be about something new that is in no function: a script's own work, or a value that they name. */
export async function addsTopLevelSubject(path: string, before: string, after: string, words: Words): Promise<boolean> {
  return (await findNewNodes(path, before, after)).some((node) => {
    if (CONTROL_FLOW.test(node.type)) return true;
    if (node.type === 'expression_statement') return isCallStatement(node) && !/\bexports\b|^require\(/.test(node.text);
    const value = boundValue(node);
    const isValue = value && !/function|lambda|^class$|^identifier$/.test(value.type) && !/^require\(/.test(value.text);
    return isValue && words.has(declaredName(node));
  });
}

/** Lists what stands outside all functions, and did not before. */
async function findNewNodes(path: string, before: string, after: string): Promise<SyntaxNode[]> {
  const list = async (text: string): Promise<SyntaxNode[]> => {
    const root = (await parse(path, text))?.root;
    const counts = ({ type }: SyntaxNode): boolean =>
      type === 'expression_statement' || [BINDING, CLASS, CONTROL_FLOW].some((form) => form.test(type));
    return root ? ownNodes(root).filter((node) => node.isNamed && counts(node)) : [];
  };
  const old = new Set((await list(before)).map((node) => fingerprint(node)));
  return (await list(after)).filter((node) => !old.has(fingerprint(node)));
}

function declaredName(node: SyntaxNode): string {
  const label = field(node, 'name') ?? field(node, 'key') ?? field(node, 'left');
  return /[\w$]+$/.exec(label?.text ?? '')?.[0] ?? '';
}

function boundValue(node: SyntaxNode): SyntaxNode | undefined {
  return BINDING.test(node.type) ? (field(node, 'value') ?? field(node, 'right')) : undefined;
}

function isEmptyClass(node: SyntaxNode): boolean {
  const inherits = field(node, 'superclasses') || node.children.some(({ type }) => type === 'class_heritage');
  return (
    CLASS.test(node.type) && !inherits && parts(field(node, 'body')).every(({ text }) => /^(pass|\.{3})$/.test(text))
  );
}

function isCallStatement(statement: SyntaxNode): boolean {
  const [expression] = parts(statement);
  return isCall(expression) || expression?.type === 'await_expression';
}
