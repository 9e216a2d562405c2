// How often `ranked` finds the files that past commits changed, given only their subjects.
// Usage: npx tsx scripts/bench/ranking/recall.ts REPOSITORY...
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { mean, sampleStandardDeviation } from 'simple-statistics';
import { listAllowed } from '../../../src/context/strategies/files.ts';
import { buildContext } from '../../../src/context/strategies/index.ts';
import { kindOf } from '../../../src/files/path-kinds.ts';
import { git } from '../../../src/git/git.ts';
import { Baseline } from './baseline.ts';
import { rankedRequest } from './request.ts';

const TOP = 5;
const COMMITS = 60;
/** Neighbouring commits are often one piece of work, so only every fourth is taken. */
const STRIDE = 4;
const SEARCHED_COMMITS = 1500;
const MOST_CHANGED = 20;
const MOST_SOURCES = 10;
const Z_95 = 1.96;

interface Case {
  parent: string;
  subject: string;
  /** The source files that the commit modified. Tests, examples and new files are not among them. */
  sources: string[];
}

interface Recall {
  bm25: number;
  /** BM25 when told that the answer is a source file. */
  bm25OnSource: number;
  ranked: number;
}

const repositories = process.argv.slice(2);
if (repositories.length === 0) {
  console.error('Name at least one repository: npx tsx scripts/bench/ranking/recall.ts REPOSITORY...');
  process.exit(2);
}
const all: Recall[] = [];
for (const repository of repositories) {
  const recalls = await measure(resolve(repository));
  console.log(summary(repository, recalls));
  all.push(...recalls);
}
console.log(summary('all', all));

async function measure(cwd: string): Promise<Recall[]> {
  const cacheDir = mkdtempSync(join(tmpdir(), 'ctxd-bench-'));
  const baseline = new Baseline({ cwd });
  const recalls: Recall[] = [];
  try {
    for (const { parent, subject, sources } of await casesOf(cwd)) {
      const request = rankedRequest(cwd, parent, subject, cacheDir);
      const recall = (paths: string[]): number =>
        paths.slice(0, TOP).filter((path) => sources.includes(path)).length / sources.length;
      const plain = await baseline.rank(await listAllowed(request), subject);
      const { files } = await buildContext(request);
      recalls.push({
        bm25: recall(plain),
        bm25OnSource: recall(plain.filter((path) => kindOf(path) === 'source')),
        ranked: recall(files.map(({ path }) => path)),
      });
    }
  } finally {
    rmSync(cacheDir, { recursive: true, force: true });
  }
  return recalls;
}

async function casesOf(cwd: string): Promise<Case[]> {
  const options = ['--no-merges', '--no-renames', '--name-status', '--format=%x00%P%n%s'];
  const log = await git({ cwd }, ['log', `--max-count=${SEARCHED_COMMITS}`, ...options]);
  const cases = log.split('\0').flatMap((entry) => {
    const [parent = '', subject = '', ...lines] = entry.split('\n');
    const changes = lines.filter(Boolean);
    const modified = changes.filter((line) => line.startsWith('M\t')).map((line) => line.slice(2));
    const sources = modified.filter((path) => kindOf(path) === 'source');
    const isFocused = changes.length <= MOST_CHANGED && sources.length > 0 && sources.length <= MOST_SOURCES;
    return parent && isFocused ? [{ parent, subject, sources }] : [];
  });
  return cases.filter((_, index) => index % STRIDE === 0).slice(0, COMMITS);
}

function summary(name: string, recalls: Recall[]): string {
  if (recalls.length < 2) return `${name}: too few commits that change source files`;
  const percent = (share: number): string => (100 * share).toFixed(1);
  const average = (key: keyof Recall): string => percent(mean(recalls.map((recall) => recall[key])));
  const gains = recalls.map(({ ranked, bm25 }) => ranked - bm25);
  const margin = (Z_95 * sampleStandardDeviation(gains)) / Math.sqrt(gains.length);
  const figures = `BM25 ${average('bm25')}, on source only ${average('bm25OnSource')}, ranked ${average('ranked')}`;
  return `${name}: ${recalls.length} commits, ${figures}, gain ${percent(mean(gains))} ± ${percent(margin)}`;
}
