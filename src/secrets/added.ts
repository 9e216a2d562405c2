import type { Redactor } from '../core/redact.ts';
import { listed } from '../core/text.ts';
import { type GitPlace, tryGit } from '../git/git.ts';
import type { Objects } from '../git/objects.ts';
import { type Change, textOf } from '../git/trees.ts';
import { type Hit, scanText } from './scan.ts';

export interface AddedSecret extends Omit<Hit, 'value'> {
  path: string;
}

/** What this tree already holds is nobody's addition. */
interface Baseline {
  objects: Objects;
  target: string;
  redactor: Redactor;
}

/** Finds the secrets that these changes add. The redactor learns them, so that no later output shows them. */
export async function findAddedSecrets(changes: readonly Change[], baseline: Baseline): Promise<AddedSecret[]> {
  const found: AddedSecret[] = [];
  for (const { path, after } of changes) {
    found.push(...(await findNewSecrets(path, await textOf(baseline.objects, after), baseline)));
  }
  return found;
}

export async function findNewSecrets(path: string, text: string, baseline: Baseline): Promise<AddedSecret[]> {
  const found: AddedSecret[] = [];
  for (const { value, ...hit } of text === '' ? [] : await scanText(path, text, baseline.redactor)) {
    if (await isOnTarget(value, baseline.objects.place, baseline.target)) continue;
    baseline.redactor.learn([value]);
    found.push({ path, ...hit });
  }
  return found;
}

/** Names each file and line once. */
export function describeSecrets(secrets: readonly AddedSecret[]): string {
  const firsts = secrets.filter(
    (secret) => secret === secrets.find(({ path, line }) => path === secret.path && line === secret.line),
  );
  return listed(firsts.map(({ path, line, what }) => `${path}:${line} holds ${what}`));
}

export async function isOnTarget(value: string, place: GitPlace, target: string): Promise<boolean> {
  // git searches line by line, and the first and last lines of two private keys can be the same.
  const lines = value.startsWith('-----') ? value.replaceAll('\\n', '\n').match(/[A-Za-z\d+/]{40,}/g) : null;
  const parts = lines ?? value.split('\n').filter((line) => line.trim() !== '');
  const telling = parts[Math.floor(parts.length / 2)] ?? value;
  // On stdin, the value stays out of the list of processes.
  const search = ['grep', '--quiet', '--fixed-strings', '--no-recurse-submodules', '-f', '-', target, '--'];
  return (await tryGit(place, search, telling)).exitCode === 0;
}
