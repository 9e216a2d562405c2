import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { ProjectFiles } from './files.ts';
import { parseManifest } from './node.ts';
import type { Ecosystem } from './packages.ts';
import { splitScript } from './shell.ts';
import { bareCommand } from './tools.ts';

/** A wrapper runs other commands under a name: a package's script, a make target, a tox environment, a shell script. */
export interface Wrapper {
  name: string;
  ecosystem: Ecosystem | null;
  needs?: string;
  /** A wrapper comes down to its inner commands, as far as the project's files tell. */
  inner: string[];
  calls: Wrapper['name'][];
}

/** Scripts may call each other in a circle, or fan out without end. */
const MAX_UNWRAPPED = 200;
const SCRIPT_CALL =
  /^(?:\w+=\S* +)*(?:(?:npx|pnpm(?: exec)?|yarn|bunx?) +(?=turbo|nx|lerna))?(npm|pnpm|yarn|bun|nr|node(?= --run)|turbo|lerna|nx)((?: +(?:(?:--filter|-F|-C|--dir|--prefix|--cwd|--workspace|workspace) +\S+|-\S+|run-script|run-many|run|affected|workspaces|foreach|recursive))*) +([\w:.-]+)(.*)/;
const ELSEWHERE = /(^| )(--filter|-F|-r|--recursive|--workspaces?|workspaces?|-ws)\b/;
const TASK_RUNNER = /^(make|just|task|mise run|tox|nox|hatch run|poe|invoke|inv)(?: +(.*))?$/;

export async function unwrap(
  files: ProjectFiles,
  command: string,
  folder: string,
  seen = new Set<string>(),
): Promise<Wrapper | null> {
  const key = `${folder}\0${command}`;
  if (seen.has(key) || seen.size >= MAX_UNWRAPPED) return null;
  const found =
    (await readPackageScript(files, command, folder)) ??
    (await readTask(files, command, folder)) ??
    (await readShellScript(files, command, folder));
  if (!found) return null;
  seen.add(key);
  const wrapper: Wrapper = { ...found, inner: [], calls: [] };
  for (const each of found.inner.flatMap((script) => splitScript(script, folder))) {
    const nested = await unwrap(files, each.text, each.folder, seen);
    wrapper.inner.push(...(nested?.inner.length ? nested.inner : [each.text]));
    if (nested && each.folder === folder) wrapper.calls.push(nested.name, ...nested.calls);
  }
  return wrapper;
}

type Shallow = Omit<Wrapper, 'calls'>;

async function readPackageScript(files: ProjectFiles, command: string, folder: string): Promise<Shallow | null> {
  const [, manager, flags = '', word = '', rest = ''] = SCRIPT_CALL.exec(command) ?? [];
  if (!manager || (manager === 'bun' && word === 'test' && !flags.includes('run'))) return null;
  if (/^(ci|install|i|add|exec|dlx)$/.test(word) && !flags.includes('run')) return null;
  const name = word === 't' ? 'test' : word;
  if (/turbo|lerna|nx/.test(manager) || ELSEWHERE.test(flags + rest)) return { name, ecosystem: 'node', inner: [] };
  const place = /(?:-C|--dir|--prefix|--cwd)[ =](\S+)/.exec(flags + rest)?.[1] ?? '.';
  const { scripts } = parseManifest(await files.read(posix.join(folder, place, 'package.json')));
  const script = scripts[name];
  if (typeof script !== 'string') return null;
  const parts = [scripts[`pre${name}`] ?? '', `${script}${rest.replace(/^ --(?= )/, '')}`];
  return { name, ecosystem: 'node', inner: [...parts, ...listNamedScripts(script, Object.keys(scripts))] };
}

/** npm-run-all, concurrently and pnpm take several scripts by name or by pattern. */
export function listNamedScripts(script: string, names: string[]): string[] {
  const globs = /\b(run-[sp]|npm-run-all2?|concurrently)\b/.test(script)
    ? script.split(/[\s"']+/).map((word) => word.replace(/^(npm|pnpm|yarn|bun):/, ''))
    : [];
  const prefix = /pnpm run .*\/\^([\w:-]+)/.exec(script)?.[1];
  const wanted = [...globs.filter((glob) => /^[\w:*-]+$/.test(glob)), ...(prefix ? [`${prefix}*`] : [])];
  return names.filter((name) => picomatch.isMatch(name, wanted)).map((name) => `npm run ${name}`);
}

export async function readTask(files: ProjectFiles, command: string, folder: string): Promise<Shallow | null> {
  const [, runner, args = ''] = TASK_RUNNER.exec(bareCommand(command)) ?? [];
  if (!runner) return null;
  if (runner === 'tox' || runner === 'nox') {
    const name = /(?:-[es] *|--sessions?[ =])["']?([\w.,-]+)/.exec(args)?.[1] ?? 'test';
    const section = (await files.read(posix.join(folder, 'tox.ini'))).split(`[testenv:${name}]`)[1]?.split('\n[')[0];
    const inner = /^commands *=(.*(?:\n[ \t].*)*)/m.exec(section ?? '')?.[1] ?? '';
    return { name: /^py(py)?[\d.]*(-|$)/.test(name) ? 'test' : name, ecosystem: 'python', inner: [inner] };
  }
  const place = /-C +(\S+)/.exec(args)?.[1];
  const targets = args
    .split(/ +/)
    .filter((word) => /^\w[\w:./-]*$/.test(word) && word !== place && !/^\d+$/.test(word));
  const name = targets.join(' ');
  if (runner !== 'make' && runner !== 'just') {
    return /^(task|mise)/.test(runner)
      ? { name, ecosystem: null, needs: runner.split(' ')[0], inner: [] }
      : { name, ecosystem: 'python', inner: [] };
  }
  const home = posix.join(folder, place ?? '.');
  const [file] = await files.list(home, runner === 'make' ? /^(GNU)?makefile$/i : /^\.?justfile$/i);
  if (!file) return null;
  const text = (await files.read(posix.join(home, file))).replace(/\\\n\s*/g, ' ');
  const chosen = targets.length > 0 ? targets : [/^(\w[\w-]*) *:(?!=)/m.exec(text)?.[1] ?? ''];
  const inner = chosen.flatMap((target) => readRecipe(text, target, runner));
  return inner.length > 0 ? { name: chosen.join(' '), ecosystem: null, needs: runner, inner } : null;
}

function readRecipe(text: string, target: string, runner: string): string[] {
  const header = `^@?${target.replaceAll('.', '\\.')}(?: [^:\\n]*)?:(?!=)([^=\\n#]*)(?:#.*)?$`;
  const rules = [...text.matchAll(new RegExp(`${header}((?:\\n(?:[ \\t].*|#.*|if.*|else|endif|$))*)`, 'gm'))];
  const lookUp = (name: string): string =>
    name === 'MAKE' ? 'make' : (new RegExp(`^${name}\\s*[:?]?= *(.*)`, 'm').exec(text)?.[1] ?? name.toLowerCase());
  const expand = (line: string): string => line.replace(/\$[({](\w+)[)}]/g, (_all, name: string) => lookUp(name));
  return rules.flatMap(([, before = '', recipe = '']) => [
    ...(before.match(/(?<=^|\s)[\w-]+(?=\s|$)/g) ?? []).map((each) => `${runner} ${each}`),
    expand(expand(recipe.replace(/^\s+[@-]*/gm, '\n'))),
  ]);
}

export async function readShellScript(files: ProjectFiles, command: string, folder: string): Promise<Shallow | null> {
  const path = /^(?:\w+=\S* +|(?:uv|poetry) run +)*(?:(?:ba)?sh +(?:-\w+ +)*)?([\w./-]*(?:\/[\w.-]+|\.sh))(\s|$)/.exec(
    command,
  )?.[1];
  if (!path || /^\/|^\.\.|(gradlew|mvnw)$/.test(path)) return null;
  const text = await files.read(posix.join(folder, path));
  if (!/^#!.*\b(ba|z)?sh\b/.test(text) && !(text && path.endsWith('.sh'))) return null;
  return { name: posix.basename(path, '.sh'), ecosystem: null, inner: [text] };
}
