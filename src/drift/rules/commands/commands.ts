import type { Block, Sentence, Span } from '../../read/markdown.ts';
import { phrases, words } from '../../read/phrases.ts';
import { parseLine, type Words } from '../../read/shell.ts';
import { type Stance, stanceOfComment, stanceOfSetting, stanceOn, stanceOnFilesIn, weaker } from '../../read/stance.ts';
import { resolveFrom } from '../../repository/checkout.ts';
import { doubted, type Missing, type PathSuspect } from '../../suspect.ts';
import { type Context, homeFolders, namedFolders } from '../context.ts';
import { checkProgram } from '../packages/undeclared.ts';
import { checkPath } from '../paths/mentions.ts';
import { hasUsualTop, isProgram, kindOf } from '../paths/shape.ts';
import { hasSiblings } from '../paths/weigh.ts';
import { checkModuleArguments } from './modules.ts';
import { checkTasks, JUSTFILE } from './tasks.ts';

/** A text takes one stance to the scripts and tools of a command, and another to its files. */
interface Stances {
  names: Stance;
  files: Stance;
}

/** This is a shell's state after the commands read so far. */
interface Shell {
  folders: string[];
  /** This says whether it has entered a folder that is not in the checkout, such as a submodule. */
  lost: boolean;
  /** This says whether it has just cloned, so that the next `cd` enters the checkout itself. */
  cloned: boolean;
  made: string[];
}

const SHELLS = new Set(['', 'bash', 'sh', 'shell', 'zsh', 'fish', 'console', 'terminal', 'powershell', 'cmd', 'text']);
const MAKER = /^(mkdir|touch|rm|mv|tee|curl|wget|git|echo)$/;
/** "Run a single test" goes on to make up a name for it. */
const ANY_FILE = phrases('single, specific, one, individual, particular, targeted, 单个, 特定, 특정, 단일');
const UNMARKED_COMMAND = /\b(?:npm|pnpm|yarn|bun) run [\w:-]*\w|(?<=\b[Rr]un )(?:make|just) [\w-]*\w/g;
/** A line such as `npm test || cargo test` is for a project of either kind. */
const FALLBACK = /\|\| *(?!true|exit|echo|[{(: ])/;
const LONGEST_LINE = 1000;

export function checkShellBlock(block: Block, context: Context): Missing[] {
  if (!SHELLS.has(block.language)) return [];
  const shell = startShell(namedFolders(context, block), context);
  // A whole script is a sample, and so are the scripts that it calls.
  const isScript = block.lines.slice(0, 2).some(({ text }) => text.startsWith('#!'));
  const setting = {
    names: stanceOfSetting(block),
    files: weaker(stanceOnFilesIn(block), isScript ? 'possible' : 'present'),
  };
  let remark = '';
  return block.lines.flatMap((line) => {
    if (line.text.length > LONGEST_LINE) return [];
    const { commands, comment } = parseLine(line);
    if (commands.length === 0) remark = comment;
    const own = weaker(stanceOfComment(`${remark} ${comment}`), FALLBACK.test(line.text) ? 'possible' : 'present');
    const files = ANY_FILE.test(`${block.leads.at(-1)} ${remark} ${comment}`) ? 'possible' : setting.files;
    const stances = { names: weaker(own, setting.names), files: weaker(own, files) };
    return commands.flatMap((words) => checkCommand(words, shell, stances, context));
  });
}

export function checkInlineCommands(sentence: Sentence, context: Context): Missing[] {
  // Without a justfile, "is run just before" is English.
  const unmarked = [...sentence.prose.matchAll(UNMARKED_COMMAND)].filter(
    ([command]) => !command.startsWith('just') || context.checkout.matching(JUSTFILE).length > 0,
  );
  const spans = [
    ...sentence.code.filter((span) => span.text.includes(' ')),
    ...unmarked.map((match) => ({ text: match[0], offset: sentence.offset + match.index })),
  ];
  if (spans.length === 0) return [];
  const named = namedFolders(context, sentence, sentence.earlier + sentence.text);
  return spans.flatMap((span) => {
    const shell = startShell(named, context);
    const names = stanceOn(span, sentence);
    const files = weaker(names, ANY_FILE.test(sentence.prose) ? 'possible' : stanceOnFilesIn(sentence));
    return parseLine(span).commands.flatMap((words) => checkCommand(words, shell, { names, files }, context));
  });
}

function startShell(named: string[], context: Context): Shell {
  return { folders: [...new Set([...homeFolders(context), ...named])], lost: false, cloned: false, made: [] };
}

function checkCommand(words: Words, shell: Shell, stances: Stances, context: Context): Missing[] {
  const [program, ...args] = words;
  if (program.text === 'git' && args[0]?.text === 'clone') shell.cloned = true;
  if (program.text === 'cd') return changeFolder(args[0], shell, stances.files, context);
  // An import is source code, whose paths start from the file that holds it, and `bun = "latest"` is a setting.
  const isCommand = program.text !== 'import' && args[0]?.text !== '=';
  if (shell.lost || stances.names === 'absent' || !isCommand) return [];
  if (MAKER.test(program.text)) {
    shell.made.push(...args.map((arg) => arg.text));
    return [];
  }
  if (program.text === 'cp') shell.made.push(args.at(-1)?.text ?? '');
  const names = [
    ...checkTasks(words, shell.folders, context),
    ...checkProgram(args[0]?.text === '-m' && args[1] ? args[1] : program, context),
    ...checkModuleArguments(words, context),
  ];
  const weighed = names.map((each) => (stances.names === 'present' ? each : doubted(each)));
  const files = checkFileArguments(words, shell.folders, stances.files, context);
  return [...weighed, ...files.filter(({ written }) => !shell.made.includes(written))];
}

function changeFolder(target: Span | undefined, shell: Shell, stance: Stance, context: Context): PathSuspect[] {
  if (!target) return [];
  const { checkout } = context;
  const near = resolveFrom(shell.folders, target.text).filter((path) => checkout.folders.has(path));
  const entered = near.length > 0 ? near : checkout.endingIn(target.text.replace(/\/$/, ''));
  // A block often lists alternatives, each run from the top, so the earlier folders stay in play.
  shell.folders = [...new Set([...entered.slice(0, 1), ...shell.folders])];
  const isSubmodule = entered.length > 0 && !entered.some((path) => checkout.folders.has(path));
  shell.lost = (entered.length === 0 || isSubmodule) && !shell.cloned;
  shell.cloned = false;
  if (!shell.lost || isSubmodule || shell.made.length > 0) return [];
  const span = { ...target, text: target.text.replace(/\/?$/, '/') };
  const suspect = checkPath({ span, bases: shell.folders }, stance, context);
  return suspect ? [{ ...suspect, written: target.text, floating: false }] : [];
}

const INTERPRETERS = words('node tsx ts-node bun deno python python3 py ruby php bash sh zsh source go');
/** Each of these programs only reads the files and folders that it is given. */
const READERS = words('pytest jest vitest mocha playwright rspec ruff black mypy flake8 pylint eslint prettier go cat');
const SUBCOMMANDS = words('run build');
const BUILD_WRAPPER = /^\.\/(?:gradlew|mvnw)$/;
const PROJECT_FILE = /\.(?:[a-z]+proj|slnx?|nuspec)$/;
const OUTPUT_FLAG = /^-(?:o|-out\S*)$/;

/** A file that a command runs or reads must be there. Any other argument may as well be an output or an example. */
function checkFileArguments(command: Words, folders: string[], stance: Stance, context: Context): PathSuspect[] {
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
