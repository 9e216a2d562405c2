import { execFileSync } from 'node:child_process';
import { appendFileSync, copyFileSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Entry } from '../../src/core/schema/events.ts';
import { findProject } from '../../src/files/project.ts';
import { journalPath } from '../../src/journal/read.ts';
import { hashTest } from '../../src/verify/earlier.ts';
import type { Scratch } from '../../tests/support/scratch.ts';
import {
  featureId,
  featureIds,
  filesOf,
  queueWithTests,
  runQueue,
  type SuiteRunner,
  TEST_TITLE,
} from './suite-project.ts';

export function readJournal(project: Scratch): Entry[] {
  const lines = readFileSync(journalPath(findProject(project.root)), 'utf8').split('\n');
  return lines.slice(1, -1).map((line) => JSON.parse(line));
}

/**
 * Gives a new project this many landed features, without a suite run for each. ctxd builds the first. The others are
 * copies of its files, journal entries, logs and refs under their own names, and share its commit.
 */
export async function landFeatures(project: Scratch, runner: SuiteRunner, count: number): Promise<void> {
  const first = featureId(1);
  await queueWithTests(project, runner, [first]);
  runQueue(project);
  const path = journalPath(findProject(project.root));
  const journal = readJournal(project);
  const template = journal.filter((entry) => 'featureId' in entry && entry.featureId === first);
  const logs = join(findProject(project.root).dataDir, 'logs');
  const logNames = readdirSync(logs);
  const refs = project.git('for-each-ref', '--format=create %(refname) %(objectname)').split('\n');
  const testId = (id: string): string => hashTest(runner.name, runner.test(id)[0], TEST_TITLE);
  const others = featureIds(2, count);

  let seq = journal.length;
  for (const id of others) {
    const offset = seq;
    const renumber = (text: string): string =>
      text.replace(/job-(\d+)/g, (_job, number) => `job-${offset + Number(number)}`);
    const text = template.map((entry) => `${JSON.stringify({ ...entry, seq: ++seq })}\n`).join('');
    appendFileSync(path, renumber(text).replaceAll(first, id).replaceAll(testId(first), testId(id)));
    for (const name of logNames) copyFileSync(join(logs, name), join(logs, renumber(name)));
  }
  const own = refs.filter((line) => line.includes(first));
  const input = others.flatMap((id) => own.map((line) => `${line.replace(first, id)}\n`)).join('');
  execFileSync('git', ['update-ref', '--stdin'], { cwd: project.root, env: project.env, input });
  project.commit(filesOf(runner, others));
}
