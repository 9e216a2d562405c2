import type { Block, Sentence, Span } from '../../read/markdown.ts';
import { phrases } from '../../read/phrases.ts';
import { parseLine, type Words } from '../../read/shell.ts';
import { type Stance, stanceOfComment, stanceOfSetting, stanceOn, stanceOnFilesIn, weaker } from '../../read/stance.ts';
import { resolveFrom } from '../../repository/checkout.ts';
import { doubted, type Missing, type PathSuspect } from '../../suspect.ts';
import { type Context, homeFolders, namedFolders } from '../context.ts';
import { checkProgram } from '../packages/undeclared.ts';
import { checkPath } from '../paths/mentions.ts';
import { checkFileArguments } from './file-arguments.ts';
import { checkModuleArguments } from './modules.ts';
import { JUSTFILE } from './runners.ts';
import { checkTasks } from './tasks.ts';

/** A text takes one stance to the scripts and tools of a command, and another to its files. */
interface Stances {
  names: Stance;
  files: Stance;
}

/** A shell's state carries over from one command of a block to the next. */
interface Shell {
  folders: string[];
  /** The shell is lost once it has entered a folder that is not in the checkout, such as a submodule. */
  lost: boolean;
  /** After a clone, the next `cd` enters the checkout itself. */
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
