import { type Command, Option } from 'commander';
import { featureNamed } from '../../core/ids.ts';
import { withSuperseded } from '../../core/machine/state.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { changedFiles } from '../../git/reads.ts';
import { type Comparison, findRange, readPatch } from '../../views/patch.ts';
import { readTests } from '../../views/tests.ts';
import { define, wholeNumber } from '../define.ts';
import { print, printExactly, printJson, warn } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

interface Flags {
  attempt?: number;
  tests?: boolean;
  stat?: boolean;
  json?: boolean;
}

export function register(program: Command): void {
  define(program, 'diff <id>', 'Show what a feature landed, or its work so far', [
    'ctxd diff F01',
    'ctxd diff F01 --attempt 1 --stat',
    'ctxd diff F01 --tests',
  ])
    .option('--attempt <n>', 'the workspace as that attempt left it, pinned files included', wholeNumber)
    .addOption(new Option('--tests', 'its tests, also before it lands, and any disputed patch').conflicts('attempt'))
    .option('--stat', 'only the files, with the lines added and removed')
    .option('--json', 'print one JSON value')
    .action(diff);
}

async function diff(id: string, { attempt, tests, stat, json }: Flags): Promise<void> {
  const project = findProject();
  const loaded = await observe(project);
  const feature = featureNamed(withSuperseded(loaded.state), id);
  const toJson = ({ files, patch }: Comparison): object => ({ files, diff: stat ? null : patch });
  if (tests) {
    const { disputed, ...pinned } = await readTests(project, loaded, feature);
    if (json) return printJson({ id: feature.spec.id, ...toJson(pinned), disputed: disputed && toJson(disputed) });
    printComparison(pinned, stat, `${feature.spec.id} has no pinned test to show.`);
    if (!disputed) return;
    print('\nIn a dispute, the Worker proposed:\n');
    return printComparison(disputed, stat, '');
  }
  const range = await findRange(project, feature, attempt);
  const files = range ? await changedFiles(project.root, ...range) : [];
  const change = { files, patch: stat ? '' : await readPatch(project, feature, { attempt }) };
  if (json) printJson({ id: feature.spec.id, ...toJson(change) });
  else printComparison(change, stat, `${feature.spec.id} has no change to show. See \`ctxd show ${feature.spec.id}\`.`);
}

function printComparison({ files, patch }: Comparison, stat: boolean | undefined, whenEmpty: string): void {
  if (files.length === 0) warn(whenEmpty);
  else if (stat) print(table(files.map(({ path, added, removed }) => [path, statText(added, removed)])));
  else printExactly(patch);
}

function statText(added: number | null, removed: number | null): string {
  return added === null ? 'binary' : `+${added} -${removed}`;
}
