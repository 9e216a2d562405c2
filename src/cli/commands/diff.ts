import type { Command } from 'commander';
import { featureNamed } from '../../core/ids.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { changedFiles } from '../../git/reads.ts';
import { define, wholeNumber } from '../define.ts';
import { print, printExactly, printJson, warn } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';
import { patchOf, rangeOf } from '../views/patch.ts';

interface Flags {
  attempt?: number;
  stat?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  define(program, 'diff <id>', 'Show what a feature landed, or its work so far', [
    'ctxd diff F01',
    'ctxd diff F01 --attempt 1 --stat',
  ])
    .option('--attempt <n>', 'the workspace as that attempt left it, pinned files included', wholeNumber)
    .option('--stat', 'only the files, with the lines added and removed')
    .option('--json', 'print one JSON value')
    .action(diff);
}

async function diff(id: string, { attempt, stat, json }: Flags): Promise<void> {
  const project = findProject();
  const feature = featureNamed((await observe(project)).state, id);
  const range = await rangeOf(project, feature, attempt);
  const files = range ? await changedFiles(project.root, ...range) : [];
  const patch = stat ? null : await patchOf(project, feature, { attempt });
  if (json) printJson({ id: feature.spec.id, files, diff: patch });
  else if (files.length === 0) warn(`${feature.spec.id} has no change to show.`);
  else if (patch !== null) printExactly(patch);
  else print(table(files.map(({ path, added, removed }) => [path, statText(added, removed)])));
}

function statText(added: number | null, removed: number | null): string {
  return added === null ? 'binary' : `+${added} -${removed}`;
}
