import type { Span } from '../read/markdown.ts';
import type { Words } from '../read/shell.ts';
import { nameOf } from '../repository/checkout.ts';
import type { NameSuspect } from '../suspect.ts';
import type { Context } from './context.ts';
import { isPlaceholder } from './path-shape.ts';

const PACKAGE_FLAGS = new Map([
  ['cargo', ['-p', '--package']],
  ['pnpm', ['--filter', '-F']],
  ['npm', ['-w', '--workspace']],
  ['yarn', ['workspace']],
]);

/** The project's own modules that a command names and that are gone: a workspace's package, or a Python module. */
export function checkModuleArguments([program, ...args]: Words, context: Context): NameSuspect[] {
  return args.flatMap((arg, index) => {
    const flag = args[index - 1]?.text ?? '';
    if (isPlaceholder(arg.text)) return [];
    if (PACKAGE_FLAGS.get(program.text)?.includes(flag)) return checkMember(arg, program.text, context);
    const isModule =
      /^(python3?|uvicorn|gunicorn)$/.test(program.text) && (flag === '-m' || /^[\w.]+:\w+$/.test(arg.text));
    return isModule ? checkPythonModule(arg, context) : [];
  });
}

function checkMember(span: Span, program: string, { manifests, checkout }: Context): NameSuspect[] {
  const isMember = manifests.some(
    ({ name, requirements }) =>
      [name, nameOf(name)].includes(span.text) || requirements.some((each) => each.name === span.text),
  );
  const isCommand = program !== 'cargo' && manifests.some(({ scripts }) => scripts.includes(span.text));
  if (isMember || isCommand || !/^@?\w[\w/-]+$/.test(span.text) || checkout.endingIn(span.text).length > 0) return [];
  return [missing(span, `The workspace has no package \`${span.text}\``, 'No manifest has that name')];
}

function checkPythonModule(span: Span, { checkout }: Context): NameSuspect[] {
  const [module = ''] = span.text.split(':');
  const [top = '', ...rest] = module.split('.');
  const isOurs = checkout.endingIn(`${top}/__init__.py`).length > 0 || checkout.folders.has(top);
  const path = [top, ...rest].join('/');
  if (!isOurs || !/^[\w.]+$/.test(module) || checkout.endingIn(path).length > 0) return [];
  return [missing(span, `The Python module \`${module}\` does not exist`, `There is no ${path}.py or ${path}/`)];
}

function missing({ text: name, offset }: Span, description: string, evidence: string): NameSuspect {
  const declared = { files: [], declares: () => false };
  return { kind: 'name', type: 'missing-module', offset, name, description, evidence, ...declared, proof: 'sure' };
}
