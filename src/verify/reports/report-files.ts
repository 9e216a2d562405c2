import { lstatSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import picomatch from 'picomatch';
import { LIMITS, MB } from '../../core/limits.ts';
import { listEntries } from '../../process/home-links.ts';
import { readGradleRuns } from './gradle.ts';
import { parseJunit } from './junit.ts';
import { newRun, type Reported, type Run, type Runner } from './run.ts';

/** Surefire and Failsafe write these unasked. A `target` inside another belongs to a project that a test built. */
const MAVEN_REPORT = /^(?:(?!target\/)[^/]+\/)*target\/(surefire|failsafe)-reports\/TEST-[^/]+\.xml$/;
const NEVER_SEARCHED = /^(\.git|node_modules|\.venv)$/;

/** Returns a function that reads the JUnit XML of the command that is about to run. */
export function watchReportFiles(folder: string, glob: string | null, hasMaven: boolean): () => Reported[] {
  const readWritten = watchWrittenFiles(folder, glob, hasMaven);
  const startedAt = Date.now();
  const files = {
    root: folder,
    list: () => listFiles(folder).sort(),
    read: (path: string) => readReport(folder, path, 'Gradle'),
  };
  return () => [...readWritten(), (command, output) => readGradleRuns(files, startedAt, command, output)];
}

/**
 * Notes the JUnit XML files that are in the clone, and returns a function that reads those written since. A committed
 * report, or one that an earlier command left, says nothing about this one.
 */
function watchWrittenFiles(folder: string, glob: string | null, hasMaven: boolean): () => Run[] {
  if (glob === null && !hasMaven) return () => [];
  const pattern = glob?.replace(/^\.\//, '');
  const isNamed = pattern ? picomatch(pattern, { dot: true }) : (): boolean => false;
  const base = hasMaven || !pattern ? '' : picomatch.scan(pattern).base;
  const fingerprintAll = (): Map<string, string> => {
    const paths = listFiles(folder, '', base).filter((path) => isNamed(path) || (hasMaven && MAVEN_REPORT.test(path)));
    return new Map(paths.sort().map((path) => [path, fingerprint(join(folder, path))]));
  };
  const before = fingerprintAll();
  return () =>
    [...fingerprintAll()]
      .filter(([path, now]) => before.get(path) !== now)
      .flatMap(([path]) => readReport(folder, path, MAVEN_REPORT.test(path) ? 'Maven' : 'JUnit') ?? []);
}

function readReport(folder: string, path: string, runner: Runner): Run | null {
  const unread = (why: string): Run => newRun(runner, { finished: false, flaw: `The report ${path} ${why}.` });
  try {
    if (lstatSync(join(folder, path)).size > LIMITS.reportBytes)
      return unread(`is larger than ${LIMITS.reportBytes / MB} MB`);
    return parseJunit(readFileSync(join(folder, path)), path, runner);
  } catch {
    return unread('cannot be read');
  }
}

/** Lists the regular files at or under `base`. No link is followed, since a check could point one out of the sandbox. */
export function listFiles(root: string, folder = '', base = ''): string[] {
  return listEntries(join(root, folder)).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!`${base}/`.startsWith(`${path}/`) && (NEVER_SEARCHED.test(entry.name) || !path.startsWith(base))) return [];
    if (entry.isDirectory()) return listFiles(root, path, base);
    return entry.isFile() ? [path] : [];
  });
}

function fingerprint(path: string): string {
  const stats = lstatSync(path, { throwIfNoEntry: false, bigint: true });
  return `${stats?.ino}:${stats?.ctimeNs}:${stats?.size}`;
}
