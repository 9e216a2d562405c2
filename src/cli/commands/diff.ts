import type { Command } from 'commander';
import { featureNamed } from '../../core/ids.ts';
import { observe } from '../../daemon/observe.ts';
import { findProject } from '../../files/project.ts';
import { define, wholeNumber } from '../define.ts';
import { printExactly, printJson, warn } from '../output.ts';
import { patchOf } from '../patch.ts';

export function register(program: Command): void {
  define(program, 'diff <id>', 'Show what a feature landed, or its work so far', [
    'ctxd diff F01',
    'ctxd diff F01 --attempt 1',
  ])
    .option('--attempt <n>', 'the workspace as that attempt left it, pinned files included', wholeNumber)
    .option('--json', 'print one JSON value')
    .action(async (id: string, { attempt, json }: { attempt?: number; json?: boolean }) => {
      const project = findProject();
      const feature = featureNamed((await observe(project)).state, id);
      const diff = await patchOf(project, feature, { attempt });
      if (json) printJson({ id: feature.spec.id, diff });
      else if (diff === '') warn(`${feature.spec.id} has no change to show.`);
      else printExactly(diff);
    });
}
