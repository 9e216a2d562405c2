import { memoized } from '../../../core/lists.ts';
import { type Checkout, nameOf } from '../../repository/checkout.ts';
import type { Context } from '../context.ts';

export interface TaskFile {
  file: string;
  defines: (name: string) => boolean;
  /** An open file may run any task, by a catch-all rule or an included file that is not here. */
  isOpen?: boolean;
  /** A justfile keeps the tasks of its modules apart from its own. */
  modules?: string[];
}

type Tasks = Omit<TaskFile, 'file'>;

export interface Runner {
  noun: string;
  /** The words after a name in code can say that it is this runner's task, as in "the `lint` script". */
  called?: RegExp;
  fileName: string;
  files: (context: Context) => TaskFile[];
  /** Returns the task that a line of such a file defines. */
  namesIn: (line: string) => string[];
}

/** Matches the targets before a colon. A name may hold one after a backslash. */
const RULE = /^(?!\.PHONY)([^\s#:=](?:\\:|[^#:=])*)(?<!\\):(?!:?=)/;

export const JUSTFILE = /(^|\/)\.?justfile$|\.just$/i;

export const SCRIPTS: Runner = {
  noun: 'script',
  called: /^\ufffc (?:npm |package )?script\b/,
  fileName: 'package.json',
  files: ({ manifests }) =>
    manifests
      .filter(({ file }) => nameOf(file) === 'package.json')
      .map(({ file, scripts, broken }) => ({ file, defines: (name) => broken || scripts.includes(name) })),
  namesIn: (line) => /^\s*"([^"]+)"\s*:\s*"(?![\^~]?\d)/.exec(line)?.slice(1) ?? [],
};

export const TARGETS: Runner = {
  noun: 'make target',
  called: /^\ufffc make(?:file)? target\b/i,
  fileName: 'Makefile',
  files: taskFiles(/(^|\/)(GNUm|[Mm])akefile[\w.]*$|\.mk$/, readMakefile),
  namesIn: (line) => RULE.exec(line)?.[1]?.replaceAll('\\:', ':').trim().split(/\s+/) ?? [],
};

export const RECIPES: Runner = {
  noun: 'just recipe',
  called: /^\ufffc just(?:file)? recipe\b/i,
  fileName: 'justfile',
  files: taskFiles(JUSTFILE, readJustfile),
  namesIn: (line) => /^(?:alias |mod\?? |@)?([\w-]+)(?=.*:|$| ['"])/.exec(line)?.slice(1) ?? [],
};

export const TASKS: Runner = {
  noun: 'task',
  fileName: 'Taskfile',
  files: taskFiles(/(^|\/)[Tt]askfile(\.dist)?\.ya?ml$/, (text) => ({ defines: definedByTaskfile(text) })),
  // A task is a key near the margin, or an alias.
  namesIn: (line) =>
    (/^(?: {2,4}|\t)["']?(\w[\w:*-]*)["']?:(?:\s|$)/.exec(line)?.slice(1) ?? []).concat(
      /^\s*(?:aliases:|- ["']?[\w:-]+["']?\s*$)/.test(line) ? (line.match(/\w[\w:-]*/g) ?? []) : [],
    ),
};

/** Every command of every document asks for the same files, so each is read once. One that cannot be read may define anything. */
function taskFiles(pattern: RegExp, parse: (text: string, checkout: Checkout) => Tasks): Runner['files'] {
  const known = new WeakMap<Checkout, TaskFile[]>();
  return ({ checkout }) => {
    const read = (file: string): TaskFile => {
      const text = checkout.read(file);
      return { file, ...(text === null ? { defines: () => true } : parse(text, checkout)) };
    };
    return memoized(known, checkout, () => checkout.matching(pattern).map(read));
  };
}

function readMakefile(text: string, checkout: Checkout): Tasks {
  const names = namesIn(text, TARGETS);
  const includes = [...text.matchAll(/^-?include[ \t]+(?!\S*\.env)(\S+)/gm)];
  const lacksIncluded = includes.some(([, path = '']) => checkout.endingIn(nameOf(path)).length === 0);
  return { defines: isAmong(names), isOpen: names.includes('%') || lacksIncluded };
}

/** The recipes of a module are run by way of its name, as `just db reset` or `just db::reset`. */
function readJustfile(text: string): Tasks {
  const modules = [...text.matchAll(/^mod\?? ([\w-]+)/gm)].map(([, name = '']) => name);
  return { defines: isAmong([...namesIn(text, RECIPES), ...modules.map((name) => `${name}::*`)]), modules };
}

/** An included Taskfile may be on another host, so its namespace may hold any task. A flattened one has no namespace. */
function definedByTaskfile(text: string): Tasks['defines'] {
  const includes = text.split(/^(?=\w)/m).find((part) => part.startsWith('includes:')) ?? '';
  if (/flatten:\s*true|^includes:\s*\{/.test(includes)) return () => true;
  return isAmong([...namesIn(text, TASKS), ...namesIn(includes, TASKS).map((namespace) => `${namespace}:*`)]);
}

function namesIn(text: string, runner: Runner): string[] {
  return text.split(/[\r\n]+/).flatMap(runner.namesIn);
}

function isAmong(names: string[]): Tasks['defines'] {
  return (name) => names.some((each) => each === name || fitsPattern(name, each));
}

/** A target may be a pattern, such as `test-%`, `plan-*` or `build-$(OS)`. */
function fitsPattern(name: string, target: string): boolean {
  const [start = '', ...rest] = target.split(/[%*]|\$[({].*[)}]/);
  const end = rest.at(-1);
  return end !== undefined && start + end !== '' && name.startsWith(start) && name.endsWith(end);
}
