import {
  ancestors,
  descendants,
  dottedName,
  field,
  fingerprint,
  isCall,
  isFunction,
  parts,
  type SyntaxNode,
} from './nodes.ts';

const COLLECTION = /^(array|object|list|tuple|dictionary|literal_value|array_expression)$/;
/** These stand between a table and what takes it, and change no row. */
const PASSES_ON =
  /^(parenthesized_expression|(as|satisfies|reference)_expression|composite_literal|expression_list|range_clause)$/;
const LISTS_ROWS = /^Object\.(entries|keys|values)$|^enumerate$|\.(items|iter|into_iter|entries)$/;
const CHECKS = /\b(assert\w*|expect|require\.\w+|it|test)\b[!.( ]|\bt\.(Error|Fatal|Run)|\(t, /;

/** Returns the rows that tables of cases have gained, or null if the code differs in any other way. */
export function addedRows(old: SyntaxNode, fresh: SyntaxNode): SyntaxNode[] | null {
  if (fingerprint(old) === fingerprint(fresh)) return [];
  if (old.type !== fresh.type || fresh.children.length === 0) return null;
  if (COLLECTION.test(fresh.type) && isTable(fresh)) return newRows(parts(old), parts(fresh));
  const [before = [], after = []] = [old, fresh].map(({ children }) => children.filter((child) => fingerprint(child)));
  if (before.length !== after.length || /string/.test(fresh.type)) return null;
  const rows = before.map((child, index) => addedRows(child, after[index] ?? child));
  return rows.includes(null) ? null : rows.flatMap((each) => each ?? []);
}

function newRows(old: SyntaxNode[], fresh: SyntaxNode[]): SyntaxNode[] | null {
  const wanted = old.map((row) => fingerprint(row));
  let next = 0;
  const added = fresh.filter((row) => {
    const isOld = fingerprint(row) === wanted[next];
    if (isOld) next++;
    return !isOld;
  });
  // A row can replace another through its key, or be marked as the only one to run.
  const keys = fresh.flatMap((row) => field(row, 'key')?.text.replace(/['"]/g, '') ?? []);
  const masks = added.some(
    ({ type, text }) => /spread|splat/.test(type) || /\b(only|focus)\W?\s*[:=]\s*true/i.test(text),
  );
  return next === old.length && new Set(keys).size === keys.length && !masks ? added : null;
}

/** A collection is a table if all that is done with it is to check each of its rows. */
function isTable(collection: SyntaxNode): boolean {
  if (loopOver(collection)) return CHECKS.test(loopOver(collection)?.text ?? '');
  const holder = ancestors(collection).find(({ type }) => !PASSES_ON.test(type));
  if (!holder || !/^(variable_declarator|assignment|short_var_declaration|var_spec|let_declaration)$/.test(holder.type))
    return false;
  const name = dottedName(field(holder, 'name') ?? field(holder, 'left') ?? field(holder, 'pattern'));
  const scope = ancestors(holder).find((each) => isFunction(each) || !each.parent) ?? holder;
  const uses = descendants(scope, (each) => each !== holder).filter(
    ({ type, text }) => type === 'identifier' && text === name,
  );
  const loops = uses.flatMap((use) => loopOver(use) ?? []);
  const isRowLookUp = (use: SyntaxNode): boolean =>
    /^(subscript|index)/.test(use.parent?.type ?? '') && loops.some((loop) => ancestors(use).includes(loop));
  return loops.some(({ text }) => CHECKS.test(text)) && uses.every((use) => loopOver(use) || isRowLookUp(use));
}

/** Finds the loop, or the parameterised case, that goes through a value. */
function loopOver(value: SyntaxNode): SyntaxNode | undefined {
  const { parent } = value;
  if (!parent) return undefined;
  if (PASSES_ON.test(parent.type)) return loopOver(parent);
  if (/^for_(in_statement|statement|expression)$/.test(parent.type)) return value.field === 'left' ? undefined : parent;
  const call = parent.parent;
  if (!call || !isCall(call)) return undefined;
  const isArgument = /^argument/.test(parent.type);
  const callee = isArgument ? dottedName(call) : `.${parts(parent).at(-1)?.text}`;
  if (LISTS_ROWS.test(callee)) return loopOver(call);
  if (!isArgument) return callee === '.forEach' ? call : undefined;
  if (/\.(each|for)$/.test(callee)) return call.parent ?? undefined;
  // The first argument names the parameters.
  return /\.parametrize$/.test(callee) && parts(parent)[1] === value ? (call.parent?.parent ?? undefined) : undefined;
}
