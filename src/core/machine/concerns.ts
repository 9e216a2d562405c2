import type { ProtectedEdit } from '../schema/tests.ts';
import { hasChange, isVerifiedByGates } from './progress.ts';
import type { Concern, ConcernKind, Feature } from './state.ts';

const MIGRATION =
  /(^|\/)(migrations?|migrate|alembic\/versions|db\/changelog|drizzle)\/|(^|\/)V\d[\d._]*__[^/]+\.sql$/i;

/** Lists what deserves a look in a feature that is about to pass. Edits that a person made or approved do not. */
export function listConcerns({ spec, progress, soFar }: Feature): Concern[] {
  const ofKind = (kind: ConcernKind, names: string[]): Concern[] => (names.length > 0 ? [{ kind, names }] : []);
  const flag = (kind: ConcernKind, applies: boolean): Concern[] => (applies ? [{ kind, names: [] }] : []);
  const untested = flag('no_test', isVerifiedByGates(spec) && spec.kind === 'chore' && !spec.claimedDone);
  if (!hasChange(progress) || !progress.verified) return untested;

  const { verified, strength, review, leftOut } = progress;
  const confirmed = verified.protectedEdits.filter(({ status }) => status === 'open');
  const isDeletion = ({ blob, movedTo }: ProtectedEdit): boolean => blob === null && movedTo === undefined;
  // `--allow` lets an edit land before anyone has seen it.
  const isSeen = ({ path, by }: ProtectedEdit): boolean =>
    by === 'person' || soFar.approvedEdits.some((edit) => edit.path === path);
  const tests = verified.protectedEdits.filter(
    (edit) => edit.kind === 'test' && edit.status !== 'left_out' && !isSeen(edit),
  );
  const paths = (items: { path: string }[]): string[] => items.map(({ path }) => path);
  const { tried = 0, survived = [] } = strength?.mutants ?? {};
  // A third of right, fully tested programs have a survivor, so only a majority of them says something.
  const survivors = survived.length > 1 && survived.length * 2 > tried ? survived : [];
  const migrations = verified.files.filter(({ path }) => MIGRATION.test(path));
  return [
    ...(review ? soFar.findings : []).map((finding): Concern => ({ kind: 'finding', finding })),
    ...ofKind('deleted_test', paths(tests.filter(isDeletion))),
    ...ofKind('changed_test', paths(tests.filter((edit) => !isDeletion(edit)))),
    ...ofKind('protected_edit', paths(confirmed.filter(({ kind }) => kind !== 'test' && kind !== 'source'))),
    ...ofKind('left_out', paths(leftOut)),
    ...flag('weak_test', strength?.hollow === 'green'),
    ...ofKind('mutants', [...new Set(survivors.map(({ file, line }) => `${file}:${line}`))]),
    ...untested,
    ...flag('dispute', soFar.disputed),
    ...ofKind(
      'dependency',
      verified.files.flatMap(({ dependencies = [] }) => dependencies),
    ),
    ...ofKind('migration', paths(migrations)),
    ...ofKind(
      'flaky',
      verified.checks.filter(({ flaky }) => flaky).map(({ command }) => command),
    ),
  ];
}
