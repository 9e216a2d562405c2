import { IllegalEvent } from '../errors.ts';
import type { Event } from '../schema/events.ts';
import type { Phase } from '../schema/feature.ts';
import type { CheckResult, OutcomeOf } from '../schema/outcome.ts';
import { oneLine } from '../text.ts';
import { mayStartRed } from './schedule.ts';
import type { Feature, State } from './state.ts';

const COMMAND_NOT_FOUND = 127;
/** As dash and bash put it. A name with a slash is a file of the repository, which the Worker may write. */
const NOT_FOUND = /: ([\w.+-]+): (?:command )?not found$/m;

/** Before any money is spent: the gates must be green, and the verifier must be able to fail. */
export function decideProof(state: State, feature: Feature, proof: OutcomeOf<'proved'>): Event[] {
  const { id: featureId, kind, claimedDone } = feature.spec;
  const enter = (phase: Phase): Event[] => [{ type: 'phase_entered', featureId, phase }];
  const verifier = proof.checks.find(({ stage }) => stage === 'verifier');
  const gates = proof.checks.filter(({ stage }) => stage !== 'verifier');
  // A gate that is green without the pins is red only because the feature's failing test is committed.
  const isExplained = ({ command }: CheckResult): boolean =>
    Boolean(verifier?.red) && gates.some((gate) => gate.command === command && gate.red === null);
  const redGates = gates.filter(({ red }) => red !== null);
  // A proof that has no verifier stopped at its last gate.
  const redGate = verifier ? redGates.find((gate) => !isExplained(gate)) : redGates.at(-1);
  const repairsGate = proof.onlyGate && kind !== 'refactor' && Boolean(verifier?.red);

  if (redGate && !mayStartRed(feature) && !repairsGate) {
    if (state.pause) return [];
    return [{ type: 'paused', reason: 'red_baseline', ...redBaseline(redGate), until: null }];
  }
  if (!verifier) throw new IllegalEvent(`${featureId} was proved without its verifier`);
  const command = `\`${oneLine(verifier.command)}\``;
  const edit = `\`ctxd edit ${featureId} --verify CMD\` and \`ctxd retry ${featureId}\``;

  const missing = missingProgram(feature, verifier);
  if (missing !== null) {
    const message =
      `${command} is red only because the program ${missing} was not found. Install it, or run ${edit}. ` +
      `If this feature is to provide it, \`ctxd retry ${featureId}\` goes on.`;
    return [{ type: 'feature_blocked', featureId, reason: 'no_verifier', message }];
  }
  if (kind === 'refactor' && feature.commit === null) {
    if (verifier.red === null) return claimedDone ? alreadyThere(featureId, proof, verifier) : enter('implement');
    const message = `A refactor must start green, but on the target ${command} ${verifier.red}. Run ${edit}.`;
    return [{ type: 'feature_blocked', featureId, reason: 'no_verifier', message }];
  }
  if (verifier.red !== null) return enter('implement');
  if (feature.commit === null) {
    if (redGate) return enter('implement');
    if (proof.onlyGate) return enter('specify');
  }
  if (claimedDone || feature.commit !== null) return alreadyThere(featureId, proof, verifier);
  const message =
    `${command} is green before any work, so it cannot show that the feature was built. ` +
    `If the behaviour is already there, run \`ctxd verify ${featureId}\`; if not, ${edit}.`;
  return [{ type: 'feature_blocked', featureId, reason: 'already_green', message }];
}

/** A typo in the command, or a runner that is not installed, would fail every attempt. A retry overrules this. */
function missingProgram({ spec, round }: Feature, { exitCode, command, output }: CheckResult): string | null {
  if (exitCode !== COMMAND_NOT_FOUND || round.attemptsBefore !== null) return null;
  const name = NOT_FOUND.exec(output)?.[1];
  return name && command.split(/[\s;&|()]+/).includes(name) && !spec.behavior.includes(name) ? name : null;
}

function alreadyThere(featureId: string, proof: OutcomeOf<'proved'>, { command }: CheckResult): Event[] {
  if (!proof.pinsOnTarget) return [{ type: 'feature_confirmed', featureId }];
  const verdict = { commit: proof.target, command, exitCode: 0 } as const;
  return [{ type: 'feature_passed', featureId, verdict, commit: proof.target }];
}

export function redBaseline({ command, red }: CheckResult): { message: string; command: string } {
  const message =
    `On the target, before any change, the gate \`${oneLine(command)}\` ${red}; \`ctxd logs\` has its output. ` +
    'Commit a repair and ctxd goes on, or queue one with `ctxd add "..." --kind fix --verify CMD`.';
  return { message, command };
}
