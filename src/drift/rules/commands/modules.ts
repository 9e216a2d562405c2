import type { Sentence, Span } from '../../read/markdown.ts';
import { headsItem, wordsAround } from '../../read/position.ts';
import type { Words } from '../../read/shell.ts';
import { stanceOnPath } from '../../read/stance.ts';
import { nameOf } from '../../repository/checkout.ts';
import type { NameSuspect, Proof } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { UNDECLARED } from '../packages/known.ts';
import { isDeclared } from '../packages/undeclared.ts';
import { isPlaceholder, kindOf } from '../paths/shape.ts';

const PACKAGE_FLAGS = new Map([
  ['cargo', ['-p', '--package']],
  ['pnpm', ['--filter', '-F']],
  ['npm', ['-w', '--workspace']],
  ['yarn', ['workspace']],
]);

const CARGO_TARGET = /^--(bin|example|test|bench)$/;
const MODULE_SECTION = /^#+ (?:\w+ )?(?:modules|crates)\W*$/i;
const DOTTED_NAME = /^[a-z]\w*(\.[a-z]\w*)+$/;

/** Finds the project's modules that a sentence names and that are gone: `shop.jobs`, or "the `billing` module". */
export function checkModuleNames(sentence: Sentence, context: Context): NameSuspect[] {
  return sentence.code.flatMap((span) => {
    const suspects = DOTTED_NAME.test(span.text)
      ? checkPythonModule(span, 'unless-in-code', context)
      : checkCalledModule(span, sentence, context);
    return suspects.filter(() => kindOf(span.text) === 'other' && stanceOnPath(span, sentence) === 'present');
  });
}

/** Finds the workspace packages and Python modules that a command names and that are gone. */
export function checkModuleArguments([program, ...args]: Words, context: Context): NameSuspect[] {
  return args.flatMap((arg, index) => {
    const flag = args[index - 1]?.text ?? '';
    if (isPlaceholder(arg.text)) return [];
    if (PACKAGE_FLAGS.get(program.text)?.includes(flag)) return checkMember(arg, program.text, context);
    if (program.text === 'cargo' && CARGO_TARGET.test(flag)) return checkCargoTarget(arg, flag, context);
    const isModule =
      /^(python3?|uvicorn|gunicorn)$/.test(program.text) && (flag === '-m' || /^[\w.]+:\w+$/.test(arg.text));
    return isModule ? checkPythonModule(arg, 'sure', context) : [];
  });
}

function checkMember(span: Span, program: string, { manifests, checkout }: Context): NameSuspect[] {
  const isMember = manifests.some(
    ({ name, requirements }) =>
      [name, nameOf(name)].includes(span.text) || requirements.some((each) => each.name === span.text),
  );
  const isCommand = program !== 'cargo' && manifests.some(({ scripts }) => scripts.includes(span.text));
  if (isMember || isCommand || !/^@?\w[\w/-]+$/.test(span.text) || checkout.endingIn(span.text).length > 0) return [];
  return [missing(span, `The workspace has no package \`${span.text}\``, 'No manifest has that name', 'sure')];
}

export function checkPythonModule(span: Span, proof: Proof, { checkout }: Context): NameSuspect[] {
  const [module = ''] = span.text.split(':');
  const parts = module.split('.');
  const [top = ''] = parts;
  const isPackage = checkout.endingIn(`${top}/__init__.py`).length > 0;
  const isOurs = isPackage || (proof === 'sure' && checkout.folders.has(top));
  const path = parts.join('/');
  // What follows a module's name is something that it defines.
  const isInModule = parts.some((_, end) => checkout.endingIn(`${parts.slice(0, end + 1).join('/')}.py`).length > 0);
  if (!isOurs || isInModule || isPlaceholder(path) || !/^[\w.]+$/.test(module)) return [];
  if (checkout.endingIn(path).length > 0) return [];
  const suspect = missing(
    span,
    `The Python module \`${module}\` does not exist`,
    `There is no ${path}.py or ${path}/`,
    proof,
  );
  return [{ ...suspect, spellings: parts.slice(-1) }];
}

function checkCalledModule(span: Span, sentence: Sentence, context: Context): NameSuspect[] {
  if (!/^[a-z][\w-]+$/.test(span.text)) return [];
  const [, after] = wordsAround(span, sentence);
  const isListed = headsItem(span, sentence) && MODULE_SECTION.test(sentence.headings.at(-1) ?? '');
  const isCalled = isListed || /^\ufffc\** module\b/.test(after);
  if (!isCalled || UNDECLARED.has(span.text) || isPlaceholder(span.text) || isDeclared(span.text, context)) return [];
  const evidence = 'No file, folder or dependency has that name';
  return [missing(span, `The module \`${span.text}\` does not exist`, evidence, 'unless-in-code')];
}

/** Cargo names a target after its file or folder, unless a manifest names it. */
function checkCargoTarget(span: Span, flag: string, { checkout, manifests }: Context): NameSuspect[] {
  const crates = manifests.filter(({ ecosystem }) => ecosystem === 'cargo');
  const isNamed = crates.some(({ file }) => checkout.read(file)?.includes(`"${span.text}"`) ?? true);
  if (crates.length === 0 || isNamed || !/^[\w-]+$/.test(span.text) || checkout.endingIn(span.text).length > 0)
    return [];
  const description = `Cargo has no ${flag.slice(2)} target \`${span.text}\``;
  return [missing(span, description, 'No file, folder or manifest has that name', 'sure')];
}

function missing({ text: name, offset }: Span, description: string, evidence: string, proof: Proof): NameSuspect {
  const declared = { files: [], declares: () => false };
  return { kind: 'name', type: 'dead-rule', offset, spellings: [name], description, evidence, ...declared, proof };
}
