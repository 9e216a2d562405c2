import { existsSync, lstatSync, mkdirSync, readFileSync, realpathSync, renameSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { LIMITS } from '../../core/limits.ts';
import { removeFolder, reopenFolder, syncFolder } from '../../files/folder.ts';
import type { Env } from '../../process/run.ts';
import { runnerEnv } from './environment.ts';
import { readTests } from './read.ts';
import { listFiles, watchReportFiles } from './report-files.ts';
import { planReporters, readReporters } from './reporters.ts';
import type { ObservedTests, RunnerContext } from './run.ts';

/** A capture takes what one command of a check reports and leaves, apart from its output. */
export interface Capture {
  /** The command must run in this environment. */
  env: Env;
  readTests(output: string): ObservedTests | null;
  /** Lists the regular files in CTXD_ARTIFACTS, the smallest first, so that one video cannot crowd out the rest. */
  listArtifacts(): { name: string; path: string; bytes: number }[];
  /** Removes the reports and artifacts from the clone, where they could tell an agent of hidden checks. */
  remove(): Promise<void>;
}

/** The folder lies in the clone's `.git`: a sandboxed check can write there, and neither git nor a runner looks there. */
const SCRATCH = join('.git', 'ctxd-check');
const ARTIFACTS = 'artifacts';

/** `reportGlob` is the team's `verify.report`. */
export async function startCapture(
  folder: string,
  command: string,
  env: Env,
  reportGlob: string | null,
): Promise<Capture> {
  const root = realpathSync(folder);
  const scratch = join(root, SCRATCH);
  const context: RunnerContext = { command, readFile: (path) => readSource(resolve(root, path)) };
  // A command may have put something else in the place of `.git`, and ctxd must not write or delete through a link.
  const reachDotGit = (): boolean => reopenFolder(root) && reopenFolder(dirname(scratch));
  const reporters = planReporters(scratch, runnerEnv(env, context), context);
  const contents = { ...reporters.files, [ARTIFACTS]: null };
  // Between checks the folder waits beside the clone, since making and removing it takes longer than a quick check.
  const spare = `${root}.capture`;
  const remove = async (): Promise<void> => {
    if (!reachDotGit()) return;
    try {
      renameSync(scratch, spare);
    } catch {
      // The command has deleted the folder or made it read-only.
      return removeFolder(scratch);
    }
    await syncFolder(spare, contents);
  };
  if (!reachDotGit()) await removeFolder(dirname(scratch));
  else if (lstatSync(scratch, { throwIfNoEntry: false })) await removeFolder(scratch);
  await syncFolder(spare, contents);
  mkdirSync(dirname(scratch), { recursive: true });
  renameSync(spare, scratch);
  const hasMaven = /\bmvn[wd]?\b/.test(command) || existsSync(join(root, 'pom.xml'));
  const readReportFiles = watchReportFiles(root, reportGlob, hasMaven);
  const isIntact = (): boolean => reachDotGit() && reopenFolder(scratch);
  return {
    env: { ...reporters.env, CTXD_ARTIFACTS: join(scratch, ARTIFACTS) },
    readTests(output) {
      return readTests(output, context, [
        ...(isIntact() ? readReporters(scratch, root, context) : []),
        ...readReportFiles(),
      ]);
    },
    listArtifacts() {
      const files = (isIntact() ? listFiles(scratch, '', ARTIFACTS) : []).filter((name) =>
        name.startsWith(`${ARTIFACTS}/`),
      );
      return files
        .map((name) => ({ name: name.slice(ARTIFACTS.length + 1), path: join(scratch, name) }))
        .map((file) => ({ ...file, bytes: lstatSync(file.path, { throwIfNoEntry: false })?.size ?? 0 }))
        .sort((a, b) => a.bytes - b.bytes || a.name.localeCompare(b.name));
    },
    remove,
  };
}

/** A runner may name anything as a file, even a pipe that would never end. */
function readSource(path: string): string | null {
  try {
    const stats = statSync(path);
    return stats.isFile() && stats.size <= LIMITS.inputFileBytes ? readFileSync(path, 'utf8') : null;
  } catch {
    return null;
  }
}
