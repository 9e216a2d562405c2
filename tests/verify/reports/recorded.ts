import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { whyNotGreen } from '../../../src/verify/reports/green.ts';
import { readTests } from '../../../src/verify/reports/read.ts';
import { reportOf } from '../../../src/verify/reports/report.ts';
import { CHECKOUT } from '../../support/scratch.ts';
import { PROJECTS, RECORDINGS, type Work } from './projects.ts';

export type Recording = keyof typeof RECORDINGS;

/** What a real runner printed for one version of a project, or null if the project has no such version. */
export function recorded(name: Recording, work: Work) {
  const [project, command] = RECORDINGS[name];
  const sections = readFileSync(join(CHECKOUT, 'tests/fixtures/runners', `${name}.txt`), 'utf8').split(/^@@@ /m);
  const [, exitCode, output] = sections.map((text) => text.match(`^${work} exit (\\d+)\n([^]*)`)).find(Boolean) ?? [];
  if (output === undefined) return null;
  return {
    output,
    exitCode: Number(exitCode),
    files: PROJECTS[project](work),
    command: command.replace(/^node\d+/, 'node'),
  };
}

export function observe({ output, files = {}, command = 'make test' }) {
  return readTests(output, { readFile: (path) => files[path.replace('/project/', '')] ?? null, command });
}

/** The verdict on `now`, with the earlier report passed through JSON as the journal does. */
export function judge(before, now) {
  const earlier = before && observe(before);
  const report = earlier && JSON.parse(JSON.stringify(reportOf(earlier)));
  return whyNotGreen(observe(now), report, now.command ?? 'make test');
}
