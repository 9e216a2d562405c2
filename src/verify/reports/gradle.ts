import { existsSync, lstatSync } from 'node:fs';
import { join, posix } from 'node:path';
import { plain } from '../../core/text.ts';
import { newRun, type Run } from './run.ts';

/** Gradle writes a folder of these for each test task. A `build` inside another belongs to a project that a test built. */
const REPORT = /^((?:(?!build\/)[^/]+\/)*)build\/test-results\/([^/]+)\/[^/]*TEST-[^/]+\.xml$/;
const TASK_LINE = /^> Task (?:\S*:([^:\s]+))?:([^:\s]+)(?: ([A-Z-]+))?\r?$/gm;
const CALL = /\bgradlew?\b/;
const BUILD_FILES = ['settings.gradle', 'settings.gradle.kts', 'build.gradle', 'build.gradle.kts'];

/** A task line gives the last part of its project's path, which is empty for the root project. */
interface Task {
  project: string;
  name: string;
  outcome: string | undefined;
}

/** The paths are from the top of the repository. */
interface Report {
  path: string;
  folder: string;
  task: string;
}

interface ReportFiles {
  root: string;
  list(): string[];
  read(path: string): Run | null;
}

/**
 * Reads the reports that Gradle wrote since `startedAt`, as it also does for a task that is FROM-CACHE. An older report
 * counts only if its task is UP-TO-DATE, by which Gradle says that it would write the same again.
 */
export function readGradleRuns(files: ReportFiles, startedAt: number, command: string, output: string): Run[] {
  const lines = output.includes('> Task ') ? [...plain(output).matchAll(TASK_LINE)] : [];
  const tasks = lines.map(([, project = '', name = '', outcome]) => ({ project, name, outcome }));
  const mayHaveRun =
    tasks.length > 0 || CALL.test(command) || BUILD_FILES.some((name) => existsSync(join(files.root, name)));
  if (!mayHaveRun) return [];
  const reports = files.list().flatMap((path) => {
    const [, folder = '', task] = REPORT.exec(path) ?? [];
    return task ? { path, folder, task } : [];
  });
  const folders = [...new Set(reports.map(({ folder }) => folder))];
  const runs = reports.flatMap((report) => {
    const isNew =
      Math.floor(lstatSync(join(files.root, report.path), { throwIfNoEntry: false })?.ctimeMs ?? 0) > startedAt;
    if (isNew || isUpToDate(report, tasks, folders)) return files.read(report.path) ?? [];
    // With `--quiet`, Gradle does not say which tasks were up to date.
    const run = tasks.length === 0 && asksFor(command, report.task) ? files.read(report.path) : null;
    return run ? { ...run, doubtful: true } : [];
  });
  // One project's idle task says nothing of another's, which may keep its reports elsewhere.
  const outcomes = tasks.filter(({ name }) => name === 'test').map(({ outcome }) => outcome);
  const ranNone = outcomes.length > 0 && outcomes.every((outcome) => outcome === 'SKIPPED' || outcome === 'NO-SOURCE');
  // A project with no tests may still be built or checked.
  return runs.length === 0 && ranNone && /[ :]test( |$)/.test(command) ? [newRun('Gradle')] : runs;
}

/** A project is usually named after its folder. One that is not, as the root is not, is known by matching no folder. */
function isUpToDate({ folder, task }: Report, tasks: readonly Task[], folders: readonly string[]): boolean {
  const isIn = (place: string, { project }: Task): boolean => posix.basename(place) === project;
  const named = tasks.filter(({ name }) => name === task);
  const own = named.filter((each) => isIn(folder, each));
  const lines = own.length > 0 ? own : named.filter((each) => !folders.some((other) => isIn(other, each)));
  return lines.some(({ outcome }) => outcome === 'UP-TO-DATE');
}

function asksFor(command: string, task: string): boolean {
  const words = command.split(/[\s:]+/);
  const excludes = words.includes('-x') || words.includes('--exclude-task');
  return CALL.test(command) && !excludes && [task, 'check', 'build'].some((name) => words.includes(name));
}
