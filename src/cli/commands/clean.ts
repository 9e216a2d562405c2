import type { Command } from 'commander';
import { clean } from '../../daemon/maintenance/disk/clean.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { print, printJson } from '../terminal/output.ts';
import { bytesOf, cleaningText } from '../text/clean.ts';

interface Flags {
  dryRun?: boolean;
  unlanded?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  define(program, 'clean', 'Free the disk of clones, logs and refs, and keep all unlanded work', [
    'ctxd clean --dry-run',
    'ctxd clean',
  ])
    .option('--dry-run', 'show what would go, and remove nothing')
    .option('--unlanded', 'also drop work that never landed: attempts, dispatch branches and patches')
    .option('--json', 'print one JSON value')
    .action(async ({ dryRun = false, unlanded = false, json }: Flags) => {
      const cleaning = await clean(findProject(), { dryRun, unlanded });
      if (json) printJson({ dryRun, bytes: bytesOf(cleaning.removed), ...cleaning });
      else print(cleaningText(cleaning, dryRun));
    });
}
