import type { Span } from '../../read/markdown.ts';
import { words } from '../../read/phrases.ts';
import type { Words } from '../../read/shell.ts';
import type { Stance } from '../../read/stance.ts';
import type { PathSuspect } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { checkPath } from '../paths/mentions.ts';
import { hasUsualTop, isProgram, kindOf } from '../paths/shape.ts';
import { hasSiblings } from '../paths/weigh.ts';

const INTERPRETERS = words('node tsx ts-node bun deno python python3 py ruby php bash sh zsh source go');
/** Each of these programs only reads the files and folders that it is given. */
const READERS = words('pytest jest vitest mocha playwright rspec ruff black mypy flake8 pylint eslint prettier go cat');
const SUBCOMMANDS = words('run build');
const BUILD_WRAPPER = /^\.\/(?:gradlew|mvnw)$/;
const PROJECT_FILE = /\.(?:[a-z]+proj|slnx?|nuspec)$/;
const OUTPUT_FLAG = /^-(?:o|-out\S*)$/;

/** A file that a command runs or reads must be there. Any other argument may as well be an output or an example. */
export function checkFileArguments(command: Words, folders: string[], stance: Stance, context: Context): PathSuspect[] {
  return command.flatMap((word, index) => {
    if (!/[./]/.test(word.text)) return [];
    const flag = command[index - 1]?.text ?? '';
    const needed = isNeeded(word, flag, command) || isAmongItsLike(word, flag, folders, context);
    if (!needed && !word.text.includes('/') && flag !== '-f') return [];
    // To Go, `./cmd/...` is a folder and all below it.
    const span = { ...word, text: word.text.replace(/(?<=\w\/)\.\.\.$/, '') };
    return checkPath({ span, bases: folders }, needed ? stance : 'possible', context) ?? [];
  });
}

/** Whatever the command, a program in a folder of programs is seldom its output. */
function isAmongItsLike({ text }: Span, flag: string, folders: string[], { checkout }: Context): boolean {
  return text.includes('/') && isProgram(text) && !OUTPUT_FLAG.test(flag) && hasSiblings(text, folders, checkout);
}

function isNeeded(word: Span, flag: string, [program, ...args]: Words): boolean {
  const isSource = kindOf(word.text) === 'source';
  if (word === program) return isSource || BUILD_WRAPPER.test(word.text);
  if (PROJECT_FILE.test(word.text)) return args[0]?.text !== 'new';
  if (flag === '-r') return program.text.startsWith('pip');
  if (flag === '--config') return word.text.includes('/');
  if (flag === '-f') return program.text.startsWith('docker');
  const runner = args[0]?.text === '-m' ? args[1] : program;
  const isRead = READERS.has(runner?.text ?? '') && !OUTPUT_FLAG.test(flag);
  if (isRead && (hasUsualTop(word.text.replace(/^\.\//, '')) || word.text.startsWith('./'))) return true;
  const first = args.find((arg) => !arg.text.startsWith('-') && !SUBCOMMANDS.has(arg.text));
  return word === first && (program.text === 'cp' || (INTERPRETERS.has(program.text) && isSource));
}
