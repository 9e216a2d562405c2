import type { Command } from 'commander';
import { EXIT, UsageError } from '../../core/errors.ts';
import { oneLine, shortCommit } from '../../core/text.ts';
import { featureViews } from '../../core/view/status.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { awaitOneOff, expectOutcome } from '../one-off.ts';
import { indented, print, printJson } from '../terminal/output.ts';

export function register(program: Command): void {
  define(program, 'verify [ids...]', "Run verifiers afresh on the target's tip and apply the results; exit 3 on red", [
    'ctxd verify F01',
    'ctxd verify --all',
  ])
    .option('--all', 'every passing feature')
    .option('--json', 'print one JSON value')
    .action(verify);
}

async function verify(ids: string[], { all = false, json }: { all?: boolean; json?: boolean }): Promise<void> {
  const hasIds = ids.length > 0;
  if (all === hasIds) throw new UsageError('Name the features or give --all, as in `ctxd verify F01`.');
  const project = findProject();
  const passing = featureViews((await observe(project)).state).filter(({ state }) => state === 'passing');
  const featureIds = all ? passing.map(({ id }) => id) : [...new Set(ids)];
  if (featureIds.length === 0) {
    return json ? printJson({ commit: null, results: [] }) : print('No feature is passing yet.');
  }

  const outcome = expectOutcome(await awaitOneOff(project, { task: 'recheck', featureIds }), 'rechecked');
  const after = new Map(featureViews((await observe(project)).state).map((feature) => [feature.id, feature]));
  const results = outcome.results.map(({ check }) => ({
    id: check.featureId,
    green: check.red === null,
    state: after.get(check.featureId)?.state ?? null,
    check,
  }));
  if (results.some(({ green }) => !green)) process.exitCode = EXIT.no;
  if (json) return printJson({ commit: outcome.target, results });

  for (const { id, green, state, check } of results) {
    const reason = after.get(id)?.blocked?.reason;
    const awaitsPins = green && state !== 'passing' && !reason;
    const standing = reason ? `${state} (${reason})` : state;
    const verdict = `${green ? 'green' : 'red'} at ${shortCommit(outcome.target)}${check.flaky ? ', but flaky' : ''}`;
    print(`${id}  ${verdict}: ${awaitsPins ? 'its pins land next, without a Worker' : standing}`);
    if (!green) print(indented(`\`${oneLine(check.command)}\` ${check.red}\n${check.output}`));
  }
}
