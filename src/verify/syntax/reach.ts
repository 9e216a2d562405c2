import { ancestors, descendants, dottedName, field, isCall, isFunction, parts, type SyntaxNode } from './nodes.ts';
import { allItems, declaredByCall, type Item, type Scope } from './outline.ts';

const FOCUS = /^(f(it|describe)$|(it|test|describe|suite|context|specify|t|tap|QUnit)\.(.*\.)?(only|runOnly)\b)/;
const ENDS_THE_RUN = /^(((globalThis|std)\.)?process\.(exit|reallyExit|abort)|os\._exit|pytest\.exit)$/;
const ENDS_A_SCRIPT = /^(sys\.exit|exit|quit|SystemExit)$/;
const ASSERTION_LIBRARY = /^(assert|expect|chai|should|(unittest\.)?TestCase|unittest|pytest)\./;
/** Vitest moves these calls to the top of the file, even out of a case. */
const HOISTED_MOCK = /^(vi|vitest)\.(mock|unmock|hoisted)$/;
const JS_HOOK = /^((test|t)\.)?((before|after)(Each|All)?|setup|teardown|suite(Setup|Teardown))(\.|$)/;
const PATCH = new RegExp(
  `^(${[
    /(vi|jest)\.(?!fn\b|mocked\b|requireActual|importActual)\w+/,
    /mock\.(method|module|getter|setter|property|timers)|sinon\.(stub|replace|mock|useFakeTimers)|expect\.extend/,
    /process\.(on|once|removeAllListeners|chdir)|atexit\.register|os\.chdir|pytest\.(skip|importorskip)/,
    /.*\b(patch|freeze_time|MonkeyPatch)\b.*\.(start|__enter__|setattr)|sys\.modules\.\w+/,
  ]
    .map(({ source }) => source)
    .join('|')})(\\.|$)`,
);
const SETS_ITS_ARGUMENT = /^((set|del)attr|(Object|Reflect)\.(assign|set|definePropert(y|ies)|setPrototypeOf))$/;
/** A runner looks these names up by itself. */
const RUNNER_NAME =
  /^((set_?up|tear_?down)(_?(class|module|method|function))?|async(SetUp|TearDown)|pytest(mark|_\w+)|load_tests|__\w+__)$/i;
const GO_SHARED_NAME = /^(TestMain|init|true|false|nil|len|cap|append|copy|delete|make|new|panic|recover|min|max)$/;
const ISOLATING_RUNNER = /^(node:test|vitest|@jest\/globals|ava|tap|@playwright\/test)$/;

/** An added statement is judged together with the other additions to its file. */
export interface Surroundings {
  /** The additions create these values themselves, and so may change them. */
  own: Set<string>;
  /** A call to one of the added helpers is followed into it. */
  helpers: Map<string, SyntaxNode>;
}

export function surroundingsOf(added: Item[]): Surroundings {
  const declared = allItems({ items: added, end: 0 })
    .filter(({ kind }) => kind !== 'import')
    .flatMap(({ declares, node }) => declares.map((name) => [name, node] as const));
  return { own: new Set(declared.map(([name]) => name)), helpers: new Map(declared) };
}

/** Tells whether an item, wherever it is, narrows the run to itself, ends it early or disarms assertions. */
export function masksOthers({ node }: Pick<Item, 'node'>): boolean {
  return descendants(node, (each) => !isMainGuard(each)).some((each) => {
    if (isCall(each)) return FOCUS.test(dottedName(each)) || (ENDS_THE_RUN.test(dottedName(each)) && !fails(each));
    if (each.type === 'pair' && /^['"]?only['"]?\s*:\s*true$/.test(each.text)) {
      return declaredByCall(each.parent?.parent?.parent ?? undefined) !== null;
    }
    return ASSERTION_LIBRARY.test(changedName(each) ?? '');
  });
}

/** Tells whether loading an item changes something that cases elsewhere in the process can see. */
export function patchesOnLoad(node: SyntaxNode, { own, helpers }: Surroundings): boolean {
  const pending = [node];
  for (const root of pending) {
    const called = root === node ? undefined : descendants(root).find(isFunction);
    const locals = boundNames(root);
    for (const each of descendants(root, (part) => part === called || runsOnLoad(part))) {
      const callee = isCall(each) ? dottedName(each) : '';
      if (PATCH.test(callee) || (ENDS_A_SCRIPT.test(callee) && !fails(each))) return true;
      if (JS_HOOK.test(callee) && !isInsideGroup(each, root)) return true;
      const [owner = '', member] = changedName(each)?.split('.') ?? [];
      const isOwn = own.has(owner) || locals.has(owner) || /^(module|exports|this|self|_|)$/.test(owner);
      if (!isOwn && (member !== undefined || each.type !== 'assignment')) return true;
      const helper = helpers.get(callee);
      if (helper && !pending.includes(helper)) pending.push(helper);
    }
  }
  return false;
}

/** Tells whether an item that joins old cases in their file or group applies to them without being called. */
export function appliesToNeighbours(item: Item): boolean {
  if (descendants(item.node).some((each) => isCall(each) && HOISTED_MOCK.test(dottedName(each)))) return true;
  if (item.node.type === 'decorated_definition' && item.kind === 'other' && isAutouse(item)) return true;
  const isPython = /^(function_definition|decorated_definition|expression_statement)$/.test(item.node.type);
  return (isPython && item.declares.some((name) => RUNNER_NAME.test(name))) || appliesToPackage(item);
}

/** Tells whether a top-level item applies to the other files of its Go package or pytest session. */
export function appliesToPackage(item: Item): boolean {
  if (item.node.parent?.type === 'source_file' && item.node.type.endsWith('_declaration') && item.kind !== 'import') {
    return item.declares.some((name) => GO_SHARED_NAME.test(name));
  }
  return item.name === 'pytest_plugins' || (isAutouse(item) && /scope\s*=\s*.(session|package)/.test(item.node.text));
}

/** Tells whether a JavaScript file is written for a runner that gives each file a process or a realm of its own. */
export function runsAlone({ items }: Scope): boolean {
  if (items.some(({ bindings }) => bindings.some(({ source }) => ISOLATING_RUNNER.test(source)))) return true;
  // Mocha has none of these globals.
  const declared = new Set(items.flatMap(({ declares }) => declares));
  return items.some(({ node }) =>
    [...freeNames(node)].some((name) => /^(jest|vi|expect)$/.test(name) && !declared.has(name)),
  );
}

/** Lists the names that a statement takes from around it. A Python parameter counts, since it may name a fixture. */
export function freeNames(node: SyntaxNode): Set<string> {
  const bound = boundNames(node);
  const used = descendants(node).filter(({ type, text, parent, field: role }) => {
    if (!/^(type_|package_|shorthand_property_)?identifier$/.test(type)) return false;
    if (role === 'attribute') return /^(self|cls)\./.test(parent?.text ?? '');
    return parent?.type === 'parameters' || !bound.has(text);
  });
  return new Set(used.map(({ text }) => text));
}

function boundNames(node: SyntaxNode): Set<string> {
  const binders = descendants(node).filter(({ type, field: role, parent }) => {
    if (role === 'left') return /^(assignment|for_\w+|short_var_declaration|range_clause)$/.test(parent?.type ?? '');
    if (role === 'name') return parent?.type !== 'scoped_identifier' && parent?.type !== 'keyword_argument';
    return (
      role === 'pattern' || role === 'parameter' || (/parameters$/.test(parent?.type ?? '') && type === 'identifier')
    );
  });
  const names = binders.flatMap((binder) => descendants(binder, ({ type }) => /pattern|_list$/.test(type)));
  return new Set(names.flatMap(({ type, text }) => (/^identifier$|identifier_pattern$/.test(type) ? text : [])));
}

/** Returns the dotted name of what a node assigns to or deletes. */
function changedName(node: SyntaxNode): string | undefined {
  if (isCall(node) && SETS_ITS_ARGUMENT.test(dottedName(node))) {
    const [target] = parts(field(node, 'arguments'));
    return target?.type === 'object' ? undefined : `${dottedName(target)}.*`;
  }
  if (/^(augmented_)?assignment(_expression|_statement)?$/.test(node.type)) return dottedName(field(node, 'left'));
  const deletes = node.type === 'delete_statement' || field(node, 'operator')?.type === 'delete';
  return deletes ? dottedName(parts(node)[0]) : undefined;
}

/** A function runs on load if it is called on the spot, or given to `describe` or `forEach`. */
function runsOnLoad(node: SyntaxNode): boolean {
  if (!isFunction(node)) return !isMainGuard(node);
  const user = ancestors(node).find(({ type }) => !/^(parenthesized_expression|arguments)$/.test(type));
  if (!isCall(user)) return false;
  return (
    node.parent?.type !== 'arguments' || declaredByCall(user) === 'group' || /\.(forEach|map)$/.test(dottedName(user))
  );
}

function isInsideGroup(node: SyntaxNode, root: SyntaxNode): boolean {
  return ancestors(node).some((each) => each.start >= root.start && declaredByCall(each) === 'group');
}

function isAutouse({ node }: Item): boolean {
  return parts(node).some(({ type, text }) => type === 'decorator' && /autouse\s*=(?!\s*False)/.test(text));
}

/** What Python runs only when the file is the program is not run by a test runner that imports it. */
export function isMainGuard(node: SyntaxNode): boolean {
  return node.type === 'if_statement' && /^__name__\s*==\s*.__main__.$/.test(field(node, 'condition')?.text ?? '');
}

/** An exit with a code other than zero hides no failure. */
function fails(exit: SyntaxNode): boolean {
  return (
    dottedName(exit) !== 'pytest.exit' && /^\(\s*([1-9]\d*\s*\)|f?['"])/.test(field(exit, 'arguments')?.text ?? '')
  );
}
