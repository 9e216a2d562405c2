import type { Block, Sentence, Span } from '../read/markdown.ts';
import { parseLine, type Words } from '../read/shell.ts';
import { type Stance, stanceOfSetting, stanceOn } from '../read/wording.ts';
import { resolveFrom } from '../repository/checkout.ts';
import type { NameSuspect, PathSuspect } from '../suspect.ts';
import { type Context, homeFolders, namedFolders } from './context.ts';
import { checkModuleArguments } from './modules.ts';
import { checkProgram } from './packages.ts';
import { kindOf } from './path-shape.ts';
import { checkPath } from './paths.ts';
import { checkTasks } from './tasks.ts';

type CommandSuspect = NameSuspect | PathSuspect;

/** A shell, as far as the commands read so far have moved it. */
interface Shell {
  folders: string[];
  /** Whether it has entered a folder that is not in the checkout. */
  lost: boolean;
  /** Whether it has just cloned, so that the next `cd` enters the checkout itself. */
  cloned: boolean;
  /** What its commands have made. */
  made: string[];
}

const SHELLS = new Set(['', 'bash', 'sh', 'shell', 'zsh', 'fish', 'console', 'terminal', 'powershell', 'cmd', 'text']);
const INTERPRETER = /^(node|tsx|ts-node|bun|deno|python3?|py|ruby|php|bash|sh|zsh|source|go)$/;
const MAKER = /^(mkdir|touch|rm|mv|tee|curl|wget|git|echo)$/;
const LONGEST_LINE = 1000;

export function checkShellBlock(block: Block, context: Context): CommandSuspect[] {
  if (!SHELLS.has(block.language)) return [];
  const shell = startShell(namedFolders(context, block), context);
  const setting = stanceOfSetting(block);
  let remark = '';
  return block.lines.flatMap((line) => {
    if (line.text.length > LONGEST_LINE) return [];
    const { commands, comment } = parseLine(line);
    if (commands.length === 0) remark = comment;
    const own = stanceOfComment(`${remark} ${comment}`);
    const stance = own === 'present' ? setting : own;
    return commands.flatMap((words) => checkCommand(words, shell, stance, context));
  });
}

export function checkInlineCommands(sentence: Sentence, context: Context): CommandSuspect[] {
  const unmarked = [...sentence.prose.matchAll(/\b(?:npm|pnpm|yarn) run [\w:-]*\w/g)];
  const spans = [
    ...sentence.code.filter((span) => span.text.includes(' ')),
    ...unmarked.map((match) => ({ text: match[0], offset: sentence.offset + match.index })),
  ];
  if (spans.length === 0) return [];
  const named = namedFolders(context, sentence, sentence.earlier + sentence.text);
  return spans.flatMap((span) => {
    const shell = startShell(named, context);
    const stance = stanceOn(span, sentence);
    return parseLine(span).commands.flatMap((words) => checkCommand(words, shell, stance, context));
  });
}

function startShell(named: string[], context: Context): Shell {
  return { folders: [...new Set([...homeFolders(context), ...named])], lost: false, cloned: false, made: [] };
}

/** A comment mostly says what the command does, so "deleted" or "creates" in it says nothing about the command. */
function stanceOfComment(comment: string): Stance {
  if (/❌|\b(wrong|bad|don't|do not|never|no longer|deprecated)\b/i.test(comment)) return 'absent';
  return /\b(example|e\.g\.|if|todo)\b|需添加/i.test(comment) ? 'possible' : 'present';
}

function checkCommand(words: Words, shell: Shell, stance: Stance, context: Context): CommandSuspect[] {
  const [program, ...args] = words;
  if (program.text === 'git' && args[0]?.text === 'clone') shell.cloned = true;
  if (program.text === 'cd') return changeFolder(args[0], shell, stance, context);
  if (shell.lost || stance === 'absent') return [];
  if (MAKER.test(program.text)) {
    shell.made.push(...args.map((arg) => arg.text));
    return [];
  }
  if (program.text === 'cp') shell.made.push(args.at(-1)?.text ?? '');
  const names = [
    ...checkTasks(words, shell.folders, context),
    ...checkProgram(program, context),
    ...checkModuleArguments(words, context),
  ];
  const doubted = names.map((each) => (stance === 'present' ? each : { ...each, proof: 'if-removed' as const }));
  return [...doubted, ...checkFiles(words, shell, stance, context)];
}

/** A file that is run or read must be there. Any other argument may as well be an output or an example. */
function checkFiles(words: Words, shell: Shell, stance: Stance, context: Context): PathSuspect[] {
  const [program, ...args] = words;
  const first = args.find((arg) => !/^-|^(run|build)$/.test(arg.text));
  const isNeeded = (word: Span, index: number): boolean => {
    if (word === program) return kindOf(word.text) === 'source';
    if (words[index - 1]?.text === '-r') return program.text.startsWith('pip');
    if (word !== first || args[0]?.text === '--test') return false;
    return program.text === 'cp' || (INTERPRETER.test(program.text) && kindOf(word.text) === 'source');
  };
  return words.flatMap((word, index) => {
    if (!/[./]/.test(word.text) || shell.made.includes(word.text)) return [];
    const needed = isNeeded(word, index);
    if (!needed && !word.text.includes('/') && words[index - 1]?.text !== '-f') return [];
    return checkPath(word, shell.folders, needed ? stance : 'possible', context) ?? [];
  });
}

function changeFolder(target: Span | undefined, shell: Shell, stance: Stance, context: Context): PathSuspect[] {
  if (!target) return [];
  const { checkout } = context;
  const near = resolveFrom(shell.folders, target.text).filter((path) => checkout.folders.has(path));
  const entered = near.length > 0 ? near : checkout.endingIn(target.text.replace(/\/$/, ''));
  // A block often lists alternatives, each run from the top, so the earlier folders stay in play.
  shell.folders = [...new Set([...entered.slice(0, 1), ...shell.folders])];
  shell.lost = entered.length === 0 && !shell.cloned;
  shell.cloned = false;
  if (!shell.lost || shell.made.length > 0) return [];
  const suspect = checkPath({ ...target, text: target.text.replace(/\/?$/, '/') }, shell.folders, stance, context);
  return suspect ? [{ ...suspect, written: target.text, floating: false }] : [];
}
