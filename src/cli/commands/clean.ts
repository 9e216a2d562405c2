import type { Command } from 'commander';
import { MB } from '../../core/limits.ts';
import { sumOf } from '../../core/lists.ts';
import { type Cleaning, clean, type Measured } from '../../daemon/maintenance/disk/clean.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { indented, print, printJson } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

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

const KINDS: Record<Measured['kind'], string> = {
  clones: 'clones and caches',
  logs: 'logs',
  vault: 'unused objects in the vault',
  orphans: 'state of repositories that are gone',
  refs: 'refs under refs/ctxd/',
  branches: 'dispatch and drift branches',
  patches: 'submodule patches',
  unstorable: 'files that no commit can hold',
};
const NAMES_SHOWN = 20;

function cleaningText({ daemonRunning, removed, kept }: Cleaning, dryRun: boolean): string {
  const rows = Object.entries(KINDS).flatMap(([kind, label]) => {
    const ofKind = removed.filter((leftover) => leftover.kind === kind);
    const amount = ofKind[0]?.bytes === null ? String(ofKind.length) : size(bytesOf(ofKind));
    return ofKind.length > 0 ? [[label, amount]] : [];
  });
  const freed = `${dryRun ? 'Would free' : 'Freed'} ${size(bytesOf(removed))}:\n${table(rows, '  ')}`;
  return [
    removed.length > 0 ? freed : 'Nothing to free.',
    names(dryRun ? 'That includes unlanded work:' : 'That included unlanded work:', removed, 'unlanded'),
    names('Kept as unlanded work (`ctxd clean --unlanded` drops it):', kept, 'unlanded'),
    names('Kept, because a feature or a queued job goes on from it (see `ctxd remove`):', kept, 'needed'),
    daemonRunning && 'The daemon is running, so its clones stay. Run `ctxd stop` first to free them too.',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function names(title: string, leftovers: Measured[], worth: Measured['worth']): string {
  const lines = leftovers
    .filter((leftover) => leftover.worth === worth)
    .map(({ name, commit }) => (commit ? `${name}  ${commit}` : name));
  if (lines.length === 0) return '';
  const more = lines.length > NAMES_SHOWN ? [`and ${lines.length - NAMES_SHOWN} more; --json lists them all`] : [];
  return `${title}\n${indented([...lines.slice(0, NAMES_SHOWN), ...more].join('\n'))}`;
}

function bytesOf(leftovers: Measured[]): number {
  return sumOf(leftovers, ({ bytes }) => bytes ?? 0);
}

function size(bytes: number): string {
  return bytes < MB ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / MB).toFixed(1)} MB`;
}
