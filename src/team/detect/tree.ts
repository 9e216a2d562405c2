import { memoized } from '../../core/lists.ts';
import { normalizeText } from '../../files/read.ts';
import { MODE, type Objects } from '../../git/objects.ts';
import { entryAt, textOf } from '../../git/trees.ts';
import { isInstalled } from '../../process/run.ts';
import { type Detected, detect } from './detect.ts';
import type { ProjectFiles } from './files.ts';

/** An observation records a question that detection asked of a tree, and a short form of the answer. */
interface Observation {
  ask(objects: Objects, tree: string): Promise<string>;
  answer: string;
}

interface Remembered {
  /** The observations last held for these commits and trees. */
  seen: string[];
  observations: Observation[];
  detected: Detected;
}

/** A feature's jobs go back and forth between the target and a candidate. */
const RESULTS_KEPT = 4;
const IDS_KEPT = 32;
const remembered: Remembered[] = [];

/** Detects from a git tree. An earlier result is given again if this tree answers all of its questions alike. */
export async function detectInTree(objects: Objects, commitOrTree: string): Promise<Detected> {
  const known = remembered.find(({ seen }) => seen.includes(commitOrTree));
  if (known) return known.detected;
  const tree = await objects.treeOf(commitOrTree);
  for (const each of [...remembered]) {
    if (!(await holds(each.observations, objects, tree))) continue;
    each.seen = [commitOrTree, tree, ...each.seen].slice(0, IDS_KEPT);
    return each.detected;
  }
  const observations = new Map<string, Observation>();
  const observe = async (key: string, ask: Observation['ask']): Promise<string> => {
    const observation = observations.get(key) ?? { ask, answer: await ask(objects, tree) };
    observations.set(key, observation);
    return observation.answer;
  };
  const { read } = treeFiles(objects, tree);
  const files: ProjectFiles = {
    async list(folder, pattern) {
      const names = await observe(`${folder}\0${pattern}`, (store, at) => listNames(store, at, folder, pattern));
      return names.split('\0').filter(Boolean);
    },
    async read(path) {
      await observe(path, async (store, at) => (await entryAt(store, at, path))?.id ?? '');
      return read(path);
    },
  };
  const detected = await detect(files, isInstalled);
  remembered.unshift({ seen: [commitOrTree, tree], observations: [...observations.values()], detected });
  remembered.splice(RESULTS_KEPT);
  return detected;
}

/** Each file of the tree is read at most once. */
export function treeFiles(objects: Objects, tree: string): ProjectFiles {
  const texts = new Map<string, Promise<string>>();
  return {
    list: async (folder, pattern) => (await listNames(objects, tree, folder, pattern)).split('\0').filter(Boolean),
    read: (path) =>
      memoized(texts, path, async () => normalizeText(await textOf(objects, await entryAt(objects, tree, path)))),
  };
}

async function holds(observations: Observation[], objects: Objects, tree: string): Promise<boolean> {
  for (const { ask, answer } of observations) if ((await ask(objects, tree)) !== answer) return false;
  return true;
}

async function listNames(objects: Objects, tree: string, folder: string, pattern: RegExp): Promise<string> {
  const entry = folder === '.' ? { mode: MODE.tree, id: tree } : await entryAt(objects, tree, folder);
  if (entry?.mode !== MODE.tree) return '';
  const names = [...(await objects.readTree(entry.id))].map(
    ([key, { mode }]) => Buffer.from(key, 'latin1').toString() + (mode === MODE.tree ? '/' : ''),
  );
  return names
    .filter((name) => pattern.test(name))
    .sort()
    .join('\0');
}
