import { writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf, UsageError } from '../../core/errors.ts';
import { readExperiments } from '../../experiments/ab/results.ts';
import { findProject, type Project } from '../../files/project.ts';
import { replaceFile } from '../../files/write.ts';
import { reportPage } from '../../stats/report/page.ts';
import type { Selection } from '../../stats/stats.ts';
import { define } from '../define.ts';
import { readStats, withSelectionFlags } from '../flags/selection.ts';
import { print, printExactly, printJson } from '../terminal/output.ts';

interface Flags extends Selection {
  output?: string;
  json?: boolean;
}

export function register(program: Command): void {
  const command = define(program, 'report', 'Write the statistics as one HTML page, and print its path', [
    'ctxd report',
    'ctxd report --since 7d -o week.html',
  ]);
  withSelectionFlags(command)
    .option('-o, --output <file>', "where to write it, or - for stdout (default: in git's own folder)")
    .option('--json', 'print the path as one JSON value')
    .action(writeReport);
}

export async function renderReport(project: Project, selection: Selection): Promise<string> {
  const stats = await readStats(project, selection);
  return reportPage({ name: basename(project.root), stats, selection, experiments: readExperiments(project) });
}

async function writeReport({ output, json, ...selection }: Flags): Promise<void> {
  const project = findProject();
  const page = await renderReport(project, selection);
  if (output === '-') return printExactly(page);
  // The page is not put in the checkout, where it would be one more untracked file.
  const path = output === undefined ? join(project.dataDir, 'report.html') : resolve(output);
  try {
    if (output === undefined) replaceFile(path, page);
    else writeFileSync(path, page);
  } catch (error) {
    throw new UsageError(`Cannot write ${path}: ${messageOf(error)}. Choose another path with --output.`);
  }
  if (json) printJson({ path });
  else print(path);
}
