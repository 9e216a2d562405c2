import { findingText } from '../core/findings.ts';
import { addsNoBehavior } from '../core/machine/progress.ts';
import type { Prompt } from '../core/schema/agent.ts';
import type { Spec } from '../core/schema/feature.ts';
import type { JobOf } from '../core/schema/job.ts';
import type { Failure, Gates } from '../core/schema/outcome.ts';
import { cutAtWord, fenced, listed, oneLine } from '../core/text.ts';
import { bullets, type PromptValues, renderPrompt } from './template.ts';

const PATHS_SHOWN = 30;
const BEHAVIOR_SHOWN = 200;

export function implementPrompt(
  job: JobOf<'implement'>,
  persona: string,
  context: string,
  subjects: string[] = [],
): Prompt {
  const { spec, failure } = job;
  const visible = spec.pins.filter(({ hidden }) => !hidden).map(({ path }) => `\`${path}\``);
  const values = {
    persona,
    memory: job.memory,
    summary: job.summary && fenced(job.summary),
    changedSince: listed(job.changedSince, PATHS_SHOWN),
    attemptsLeft: job.attemptsLeft === 0 ? 'It is the last one.' : `After it, ${job.attemptsLeft} more may follow.`,
    setup: job.setup && fenced(job.setup, 'sh'),
    ...featureValues(spec),
    refactor: spec.kind === 'refactor',
    chore: spec.kind === 'chore',
    mayBeDone: addsNoBehavior(spec),
    moreTests: spec.kind === 'test',
    verification: spec.verification && fenced(spec.verification, 'sh'),
    needed: failure?.cause === 'guarded',
    expect: spec.expect,
    gates: gateList(job.gates),
    noGates: !gateList(job.gates),
    pins: listed(visible, PATHS_SHOWN),
    hidden: spec.pins.some(({ hidden }) => hidden),
    scope: spec.scope.join(', '),
    allow: spec.allow.join(', '),
    context,
    subjects: subjects.length > 0 && fenced(subjects.map((subject) => oneLine(subject)).join('\n')),
    messageRefusal: job.messageRefusal !== undefined && fenced(job.messageRefusal),
    continues: job.continues,
    attempt: job.attempt,
    conflicts: listed(job.conflicts, PATHS_SHOWN),
    failure: failure && failureText(failure, job),
    findings: job.findings.map(findingText).join('\n'),
  };
  return renderPrompt('implement', values, [persona]);
}

export function specifyPrompt({ spec, gates, unusable, objection, memory }: JobOf<'specify'>, persona: string): Prompt {
  const lacksGates = objection?.cause === 'no_gates';
  const mustPass = spec.kind === 'refactor' || (spec.kind === 'test' && !lacksGates) || spec.claimedDone;
  const values = {
    persona,
    ...featureValues(spec),
    memory,
    journey: spec.journey ?? false,
    answered: objection?.cause === 'note',
    gateOnly: !objection && spec.planned !== 'verification' && spec.verification,
    mustFail: !mustPass && !spec.journey,
    mustPass,
    mayHaveNoTest: !mustPass && !spec.journey && (!objection || objection.cause === 'green'),
    gates: gateList(gates),
    noGates: !gateList(gates),
    objection: objection && objection.cause !== 'note' && !lacksGates && fenced(objection.message),
    lacksGates,
    weak: objection?.cause === 'weak',
    green: objection?.cause === 'green',
    ...testValues(spec),
    unusable: bullets(unusable),
  };
  return renderPrompt('specify', values, [persona]);
}

export function rulePrompt({ spec, dispute, unusable, memory }: JobOf<'rule'>, persona: string): Prompt {
  const edits = dispute.edits.map(
    ({ path, kind, blob }) => `${oneLine(path, 300)} (${blob === null ? 'deleted' : kind})`,
  );
  const values = {
    persona,
    ...featureValues(spec),
    ...testValues(spec),
    memory,
    heldOut: dispute.about === 'held_out',
    disputed: dispute.about === 'tests',
    reason: fenced(dispute.reason),
    edits: edits.length > 0 && fenced(edits.join('\n')),
    unusable: bullets(unusable),
  };
  return renderPrompt(dispute.about === 'done' ? 'rule-done' : 'rule', values, [persona]);
}

function testValues({ verification, pins }: Spec): PromptValues {
  const own = pins.filter(({ by }) => by).map(({ path, hidden }) => `\`${path}\`${hidden ? ' (held out)' : ''}`);
  return { verification: verification && fenced(verification, 'sh'), ownTests: listed(own, PATHS_SHOWN) };
}

export function decomposePrompt(
  { requirement, existing, gates, unusable, memory }: JobOf<'decompose'>,
  persona: string,
): Prompt {
  const known = bullets(
    existing.map(({ id, behavior }) => `${id}: ${cutAtWord(oneLine(behavior, 2 * BEHAVIOR_SHOWN), BEHAVIOR_SHOWN)}`),
  );
  const values = { persona, memory, requirement, existing: known, gates: gateList(gates), unusable: bullets(unusable) };
  return renderPrompt('decompose', values, [persona]);
}

export function gapsPrompt({ memory, unusable }: JobOf<'find-gaps'>, persona: string): Prompt {
  return renderPrompt('find-gaps', { persona, memory, unusable: bullets(unusable) }, [persona]);
}

export function dispatchPrompt({ instruction, memory }: JobOf<'dispatch'>, persona: string): Prompt {
  return renderPrompt('dispatch', { persona, memory, instruction }, [persona]);
}

function featureValues({ id, kind, behavior, notes }: Spec): PromptValues {
  return { id, kind, behavior, notes: bullets(notes) };
}

function failureText({ message, output }: Failure, { remarks, summary }: JobOf<'implement'>): string {
  // A failure quotes the summary for a person, and the prompt has already given it in full.
  return [
    summary ? message.replace(`"${oneLine(summary, 1000)}"`, 'see above.') : message,
    ...remarks,
    output && fenced(output),
  ]
    .filter(Boolean)
    .join('\n\n');
}

function gateList(gates: Gates): string {
  const commands = Object.values(gates).flat();
  return commands.length > 0 ? fenced(commands.join('\n'), 'sh') : '';
}
