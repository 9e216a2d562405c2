import { listed } from '../../../core/text.ts';
import type { Sentence, Span } from '../../read/markdown.ts';
import { words } from '../../read/phrases.ts';
import { isEssay, wordsAround } from '../../read/position.ts';
import type { Words } from '../../read/shell.ts';
import { stanceOnPath } from '../../read/stance.ts';
import { ancestry, isForeign, parentOf, resolveFrom } from '../../repository/checkout.ts';
import type { NameSuspect } from '../../suspect.ts';
import type { Context } from '../context.ts';
import { isPlaceholder, kindOf } from '../paths/shape.ts';
import { RECIPES, type Runner, SCRIPTS, TARGETS, TASKS, type TaskFile } from './runners.ts';

// A runner is a program that runs a project's tasks, with the way in which its files define them.

/** Where `run` may be left out, these are the package manager's own commands. */
const BUILT_IN =
  words(`add approve-builds audit bin cache catalog change ci config constraints create dedupe deploy dlx doctor
  env exec explain fetch global help i import info init install licenses link list ll login logout ls node npm outdated
  pack patch patch-commit plugin pm prune publish rebuild recursive remove repl rm root sbom self-update set setup store
  uninstall unlink up update upgrade upgrade-interactive version view whoami why workspace workspaces x`);
const BUILT_IN_TO_ONE = ['bun test', 'bun build', 'yarn check', 'pnpm peers'];
/** Some programs come from a package of another name. */
const PROGRAMS = words('tsc changeset ng nest sv svelte-kit tauri biome playwright');
const USUAL_SCRIPTS = words('build dev start test');
const FLAGS_WITH_VALUE = words(
  '--conditions --env-file --filter -F --prefix -C --dir --cwd -w --workspace -f --file -j --directory',
);
/** Some words follow `make` and `just` in English, or stand for any task. */
const ENGLISH = words('sure a an the it this that them your changes use do works command recipe target');
/** Such a file may be included from any folder. */
const INCLUDED = /\.(?:mk|just)$/;
const MOST_TARGETS = 2;
const TASK_NAME = /^[a-z][\w:.-]*(?<![:.])$/i;

/** Finds the scripts, targets, recipes and tasks that a command runs from one of `folders` and nothing defines. */
export function checkTasks([program, ...args]: Words, folders: string[], context: Context): NameSuspect[] {
  const operands = args.filter(
    (arg, index) => !/^-|=/.test(arg.text) && !FLAGS_WITH_VALUE.has(args[index - 1]?.text ?? ''),
  );
  // With a flag or a workspace, the task may be any package's.
  const anywhere = args.some(
    (arg) => FLAGS_WITH_VALUE.has(arg.text.replace(/=.*/, '')) || /^(-r|--recursive|--workspaces)$/.test(arg.text),
  );
  const check = (runner: Runner, task: Span | undefined): NameSuspect[] =>
    task && isTaskName(task.text, runner, context) ? checkTask(runner, task, anywhere ? null : folders, context) : [];
  if (program.text === 'make' || program.text === 'just') {
    if (operands.some((operand) => ENGLISH.has(operand.text)) || isGenerated(context)) return [];
    if (program.text === 'just') return check(RECIPES, operands[0]);
    // More words than a few are a description of the first.
    const several = args.length <= MOST_TARGETS && args.every((arg) => TASK_NAME.test(arg.text));
    return operands.slice(0, several ? undefined : 1).flatMap((target) => check(TARGETS, target));
  }
  if (program.text === 'task') {
    // Other programs have this name too. A flag before the task may choose another Taskfile.
    const isOurs = TASKS.files(context).length > 0 && !ENGLISH.has(args[0]?.text ?? '');
    return isOurs ? check(TASKS, args[0]) : [];
  }
  if (args.some((arg) => arg.text === '--if-present')) return [];
  return check(SCRIPTS, findScript(program.text, operands, context));
}

/** Returns the tasks that a sentence calls by their kind, as in "the `lint` script", and that nothing defines. */
export function checkTaskNames(sentence: Sentence, context: Context): NameSuspect[] {
  return sentence.code.flatMap((span) => {
    if (!TASK_NAME.test(span.text) || span.text.includes('.') || isEssay(sentence)) return [];
    const [, after] = wordsAround(span, sentence);
    const runner = [SCRIPTS, TARGETS, RECIPES].find(({ called }) => called?.test(after));
    if (!runner || runner.files(context).length === 0 || context.checkout.endingIn(span.text).length > 0) return [];
    const suspects = stanceOnPath(span, sentence) === 'present' ? checkTask(runner, span, null, context) : [];
    // A script may be a program of any other kind.
    return suspects.map((each) => (each.proof === 'sure' ? { ...each, proof: 'unless-in-setup' } : each));
  });
}

/** A slash is part of a name only in a project that groups its targets so, as in `test/unit`. */
function isTaskName(name: string, runner: Runner, context: Context): boolean {
  if (runner !== TARGETS || !/^[\w-]+(\/[\w-]+)+$/.test(name)) return TASK_NAME.test(name);
  return TARGETS.files(context).some(({ file }) => /^[\w-]+\/[\w/-]+:/m.test(context.checkout.read(file) ?? ''));
}

function findScript(manager: string, [first, second]: Span[], context: Context): Span | undefined {
  if (!first || !['npm', 'pnpm', 'yarn', 'bun'].includes(manager)) return undefined;
  const explicit = first.text === 'run' || first.text === 'run-script';
  const script = explicit ? second : first;
  if (manager === 'npm') {
    const hasDefault = first.text === 'start' && context.checkout.endingIn('server.js').length > 0;
    return explicit || (['test', 'start'].includes(first.text) && !hasDefault) ? script : undefined;
  }
  if (!script || (!explicit && isBuiltIn(manager, script.text))) return undefined;
  // pnpm, yarn and bun also run files and the programs of dependencies.
  const isProgram = context.manifests.some(
    ({ programs, requirements }) =>
      programs.includes(script.text) || requirements.some(({ name }) => mayInstall(name, script.text)),
  );
  return isProgram || PROGRAMS.has(script.text) || kindOf(script.text) === 'source' ? undefined : script;
}

/** A package's program is mostly named after it or its scope, but `@playwright/test` installs no `test`. */
function mayInstall(name: string, program: string): boolean {
  return !name.startsWith('@types/') && !USUAL_SCRIPTS.has(program) && name.split(/[@/]|-cli$/).includes(program);
}

function isBuiltIn(manager: string, command: string): boolean {
  return BUILT_IN.has(command) || BUILT_IN_TO_ONE.includes(`${manager} ${command}`);
}

function checkTask(runner: Runner, task: Span, folders: string[] | null, context: Context): NameSuspect[] {
  // Such a file is each developer's own.
  if (context.checkout.ignoredNames().has(runner.fileName) && runner.files(context).length === 0) return [];
  const all = folders ? withoutModules(runner.files(context)) : runner.files(context);
  const isNear = ({ file }: TaskFile): boolean =>
    !folders || folders.some((folder) => ancestry(folder).includes(parentOf(file)));
  const near = all.filter(isNear);
  if (all.some((each) => (isNear(each) || INCLUDED.test(each.file)) && each.defines(task.text))) return [];
  const files = (near.length > 0 ? near : all).map(({ file }) => file);
  const isOpen = (near.length > 0 ? near : all).some((each) => each.isOpen);
  const isElsewhere = all.some(({ file, defines }) => defines(task.text) && (near.length === 0 || !isForeign(file)));
  const doubtful = isOpen || isElsewhere || isPlaceholder(task.text);
  if (doubtful && near.length === 0) return [];
  return [
    {
      kind: 'name',
      type: 'dead-rule',
      offset: task.offset,
      spellings: [task.text],
      description: `The ${runner.noun} \`${task.text}\` does not exist`,
      evidence: files.length > 0 ? `Not defined in ${listed(files, 3)}` : `There is no ${runner.fileName}`,
      files,
      declares: ({ text }) => runner.namesIn(text).includes(task.text),
      isLoose: files.length === 0,
      proof: doubtful ? 'if-removed' : 'sure',
    },
  ];
}

function withoutModules(files: TaskFile[]): TaskFile[] {
  const apart = files.flatMap(({ file, modules = [] }) => {
    const paths = modules.flatMap((name) => [`${name}.just`, `${name}/mod.just`]);
    return paths.flatMap((path) => resolveFrom([parentOf(file)], path));
  });
  return files.filter(({ file }) => !apart.includes(file));
}

/** CMake and Autotools write the Makefile. */
function isGenerated({ checkout }: Context): boolean {
  return ['CMakeLists.txt', 'configure.ac', 'Makefile.PL'].some((file) => checkout.files.has(file));
}
