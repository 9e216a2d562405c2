import { loadSkills } from '../../context/skills.ts';
import { UsageError } from '../../core/errors.ts';
import { featureNamed, idGenerator } from '../../core/ids.ts';
import { LIMITS } from '../../core/limits.ts';
import { isVerifiedByGates } from '../../core/machine/progress.ts';
import { dayBudgetPause } from '../../core/machine/schedule.ts';
import type { Feature } from '../../core/machine/state.ts';
import type { Event, OneOffJob } from '../../core/schema/events.ts';
import { agentOf, type Team } from '../../core/team.ts';
import { oneLine } from '../../core/text.ts';
import { isGate } from '../../verify/classify.ts';
import type { FeatureInput } from './features.ts';

export function queueOneOff(
  { repo, state, team }: Pick<FeatureInput, 'repo' | 'state' | 'team'>,
  oneOff: OneOffJob,
): Event {
  const errandId = idGenerator(state, 'E')();
  if (oneOff.task === 'recheck') {
    const features = [...new Set(oneOff.featureIds.map((id) => featureNamed(state, id)))];
    for (const feature of features) assertCheckable(feature, team);
    return { type: 'errand_queued', errandId, errand: { ...oneOff, featureIds: features.map(({ spec }) => spec.id) } };
  }
  if (oneOff.task === 'dispatch') {
    agentOf(team, oneOff.agent);
    assertWords(oneOff.instruction, 'task');
    // A broken skill is refused now, and not once the agent has been paid.
    if (team.autoCritic.enabled) loadSkills(repo.project.root, team);
  }
  if (oneOff.task === 'judge-drift') agentOf(team, oneOff.agent);
  if (oneOff.task === 'decompose') assertWords(oneOff.requirement, 'requirement');
  const overBudget = dayBudgetPause(state, team, new Date());
  if (overBudget) throw new UsageError(overBudget.message);
  return { type: 'errand_queued', errandId, errand: oneOff };
}

function assertWords(text: string, name: string): void {
  if (text.trim() === '') throw new UsageError(`The ${name} is empty. Say what you want done.`);
  if (Buffer.byteLength(text) <= LIMITS.behaviorBytes) return;
  throw new UsageError(`The ${name} is longer than the limit of ${LIMITS.behaviorBytes / 1024} KB. Split it up.`);
}

/** A green that could not have been red must not make a feature pass. */
function assertCheckable({ spec, status, commit }: Feature, team: Team): void {
  const { id, verification, kind, pins } = spec;
  if (status.state === 'active') {
    throw new UsageError(`${id} is active, and is verified as part of that. See \`ctxd wait ${id}\`.`);
  }
  const next = `Give it one with \`ctxd edit ${id} --verify CMD\`, or let \`ctxd run\` have one written.`;
  if (commit !== null) return;
  if (isVerifiedByGates(spec)) {
    throw new UsageError(
      `${id} is a ${kind}, so the gates that verify it are green before any work. Build it with \`ctxd run\`.`,
    );
  }
  if (verification === null) throw new UsageError(`${id} has no verifier yet. ${next}`);
  if (kind === 'refactor' && !spec.claimedDone) {
    throw new UsageError(`${id} is a refactor, so its verifier is green before any work. Build it with \`ctxd run\`.`);
  }
  if (pins.length === 0 && kind !== 'fix' && isGate(verification, team.verify.gates)) {
    throw new UsageError(
      `\`${oneLine(verification)}\` says nothing about ${id} in particular, so it has no verifier yet. ${next}`,
    );
  }
}
