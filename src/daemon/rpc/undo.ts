import { CtxdError, withoutResume } from '../../core/errors.ts';
import { findFeature } from '../../core/ids.ts';
import type { Draft } from '../../core/schema/feature.ts';
import type { OutcomeOf } from '../../core/schema/outcome.ts';
import { listed, shortCommit } from '../../core/text.ts';
import { draftRemoval, offerRemoval } from '../../core/view/removal.ts';
import type { Project } from '../../files/project.ts';
import { observe } from './observe.ts';
import { type OneOffOptions, runOneOff } from './run-one-off.ts';

/** `undo --json` prints this. Where nothing was undone, adding `removal` has a Worker do it instead. */
export type UndoResult =
  | { undone: true; featureIds: string[]; commit: string }
  | { undone: false; featureIds: string[]; conflicts: string[]; message: string; output: string; removal: Draft };

/**
 * Takes landed features back by one verified commit, and waits for that. It throws a `UsageError` for a feature that cannot be
 * undone or has landed dependents, which `landedDependents` lists beforehand.
 */
export async function undoFeatures(
  project: Project,
  { ids, withDependents }: { ids: string[]; withDependents: boolean },
  options: OneOffOptions,
): Promise<UndoResult> {
  const entries = await runOneOff(project, { task: 'undo', featureIds: ids, withDependents }, options);
  const { state } = await observe(project);
  const [featureIds = ids] = entries.flatMap((entry) =>
    entry.type === 'errand_queued' && entry.errand.task === 'undo' ? [entry.errand.featureIds] : [],
  );
  const features = featureIds.flatMap((id) => findFeature(state, id) ?? []);
  const outcome = entries.findLast((entry) => entry.type === 'job_finished')?.outcome;
  const refusal = (why: string, conflicts: string[], output = ''): UndoResult => {
    const message = `${why} ${offerRemoval(features)}`;
    return { undone: false, featureIds, conflicts, message, output, removal: draftRemoval(features) };
  };
  const unchanged = `${listed(featureIds)} cannot be undone, and nothing was changed.`;
  switch (outcome?.type) {
    case 'landed':
      return { undone: true, featureIds, commit: outcome.commit };
    case 'conflicted':
      return refusal(`${unchanged} Later commits conflict with that in ${listed(outcome.paths)}.`, outcome.paths);
    case 'verified':
      if (!outcome.failure && outcome.messageRefusal !== undefined) {
        const commits = features.flatMap(({ landings }) => landings).reverse();
        const byHand = `To word the message yourself, run \`git revert ${commits.map(shortCommit).join(' ')}\`, which counts as an undo.`;
        const message = `${unchanged} The checks pass, but ${outcome.messageRefusal}\n${byHand}`;
        return { undone: false, featureIds, conflicts: [], message, output: '', removal: draftRemoval(features) };
      }
      if (!outcome.failure) break;
      return refusal(
        `${unchanged} ${outcome.failure.message}${offerWider(outcome, featureIds)}`,
        [],
        outcome.failure.output,
      );
    case 'target_moved':
      throw new CtxdError(
        `${outcome.branch} kept moving, so nothing was undone. Run the command again once it is still.`,
      );
    case 'trouble': {
      // An undo does not wait for the way to clear, as a feature's landing does.
      const cause = outcome.message.replace(/The verified change lands once.*/, 'Then run the command again.');
      throw new CtxdError(`Nothing was undone. ${withoutResume(cause)}`);
    }
  }
  throw new CtxdError('The undo was withdrawn. See `ctxd status`.');
}

/** A feature may need another without saying so, which only its verifier shows. */
function offerWider({ checks }: OutcomeOf<'verified'>, featureIds: string[]): string {
  const broken = checks.findLast(({ stage, on, red }) => stage === 'earlier' && on === 'candidate' && red !== null);
  return broken ? ` \`ctxd undo ${[...featureIds, broken.featureId].join(' ')}\` takes that back too.` : '';
}
