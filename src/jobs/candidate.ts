import { CtxdError } from '../core/errors.ts';
import { isPinsOnly, isVerifiedByGates, leftOutOf } from '../core/machine/progress.ts';
import { type Feature, passingFeatures, type State } from '../core/machine/state.ts';
import type { Pin } from '../core/schema/feature.ts';
import type { ProtectionRules, Verifier } from '../core/schema/job.ts';
import { TEAM_FILE, type Team } from '../core/team.ts';
import type { Repository } from '../git/repository.ts';
import { carryOver, ownWork, patchId } from '../git/work.ts';
import { withPins } from '../verify/pins/apply.ts';
import { currentPins } from '../verify/pins/current.ts';
import { classifyEdits, undoEdits } from '../verify/protected/edits.ts';
import { steeringPaths } from '../verify/protected/steering.ts';

export interface Materials {
  repo: Repository;
  state: State;
  team: Team;
  tip: string;
}

/** The target may have moved since the tests were written, so they are laid on its tip for each job. */
export interface Tests {
  pins: Pin[];
  /** This commit is the tip with the Planner's groundwork, or the tip itself. */
  start: string;
  /** At these paths, the tests cannot be merged with what has landed since they were written. */
  conflicts: string[];
}

/** Neither of the two trees holds a hidden pin, or an edit that has been left out. */
export interface Assembled {
  tests: string;
  tree: string;
  patch: string;
  conflicts: string[];
}

export async function layTests({ repo, state, tip }: Materials, feature: Feature): Promise<Tests> {
  const { pins, conflicts } = await currentPins(repo, state, feature, tip);
  const { id, groundwork } = feature.spec;
  // Once a feature has landed, its groundwork is part of the target.
  if (!groundwork || feature.commit !== null) return { pins, conflicts, start: tip };
  if (groundwork.base === tip) return { pins, conflicts, start: groundwork.commit };
  const carried = await carryOver(
    repo,
    { base: groundwork.base, tree: await repo.objects.treeOf(groundwork.commit) },
    tip,
  );
  const start = await repo.commit(repo.objects, carried.tree, [tip], `Prepare the tests of ${id}`);
  return { pins, conflicts: [...conflicts, ...carried.conflicts], start };
}

/** Carries the Worker's own changes so far over to this commit. */
export async function carryWork(
  { repo, team }: Materials,
  feature: Feature,
  commit: string,
): Promise<Omit<Assembled, 'tests'>> {
  const { work } = feature.soFar;
  if (!work || isPinsOnly(feature.progress)) {
    return { tree: await repo.objects.treeOf(commit), conflicts: [], patch: patchId([]) };
  }
  const { tree, changes } = await ownWork(repo, work, pinnedPaths(team, feature));
  return { ...(await carryOver(repo, { base: work.base, tree }, commit)), patch: patchId(changes) };
}

/** Puts the tip, the tests and the Worker's changes together, as the Critic may see them. */
export async function assemble(materials: Materials, feature: Feature, { pins, start }: Tests): Promise<Assembled> {
  const { repo, tip } = materials;
  const { objects } = repo;
  const visible = pins.filter(({ hidden }) => !hidden);
  const work = await carryWork(materials, feature, start);
  const tests = await withPins(repo, objects, await objects.treeOf(start), visible);
  const tree = await withPins(repo, objects, work.tree, visible);
  const leftOut = leftOutOf(feature.progress);
  if (leftOut.length === 0) return { ...work, tests, tree };

  const leaveOut = async (from: string, to: string, paths: string[]): Promise<string> => {
    const edits = await classifyEdits(objects, from, to, protectionRules(materials, feature));
    return undoEdits(
      objects,
      to,
      edits.filter(({ path }) => paths.includes(path)),
      'without',
    );
  };
  const all = leftOut.map(({ path }) => path);
  const planners = leftOut.filter(({ by }) => by === 'planner').map(({ path }) => path);
  const target = await objects.treeOf(tip);
  const withoutWorkers = await leaveOut(tests, tree, all);
  return {
    ...work,
    tests: await leaveOut(target, tests, planners),
    tree: await leaveOut(target, withoutWorkers, planners),
  };
}

export function protectionRules({ state, team, tip }: Materials, feature: Feature): ProtectionRules {
  const { spec } = feature;
  const { gates, guarded } = team.verify;
  const features = [...passingFeatures(state), feature];
  const verifications = features.flatMap((each) => each.spec.verification ?? []);
  const isAgentsChoice = spec.planned === 'kind' || spec.suggested === true;
  return {
    commands: [...new Set([...Object.values(gates).flat(), ...verifications, team.workspace.setup ?? ''])],
    gates,
    target: tip,
    verifier: spec.verification ?? '',
    globs: guarded,
    pinned: [...new Set(features.flatMap((each) => each.spec.pins.map(({ path }) => path)))],
    steering: steeringPaths(team),
    protectsSource: isAgentsChoice && (spec.kind === 'chore' || spec.kind === 'test'),
  };
}

/** The Worker's edits to these paths never reach the candidate. */
export function pinnedPaths(team: Team, { spec }: Feature): string[] {
  return [TEAM_FILE, '.ctxd', team.featureFile ?? [], spec.pins.map(({ path }) => path)].flat();
}

export function verifierOf({ spec }: Feature, team: Team): Verifier {
  const { id: featureId, verification, expect } = spec;
  if (verification !== null) return { featureId, command: verification, expect };
  if (!isVerifiedByGates(spec)) throw new CtxdError(`${featureId} has no verifier.`);
  const gates = Object.values(team.verify.gates).flat();
  const command = gates.map((gate) => (/[;&|#\n]|\bcd /.test(gate) ? `(${gate}\n)` : gate)).join(' && ');
  return { featureId, command, expect: null, gatesOnly: true };
}
