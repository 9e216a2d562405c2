import { findingText } from '../core/findings.ts';
import type { JobOf } from '../core/job.ts';
import type { Gates } from '../core/outcome.ts';
import { fenced, listed, oneLine } from '../core/text.ts';
import { bullets, type Prompt, renderPrompt } from './template.ts';

export function implementPrompt(job: JobOf<'implement'>, persona: string, context: string): Prompt {
  const { spec, failure } = job;
  const visible = spec.pins.filter(({ hidden }) => !hidden).map(({ path }) => `\`${path}\``);
  const why =
    failure && [failure.message, ...job.remarks, failure.output && fenced(failure.output)].filter(Boolean).join('\n\n');
  const values = {
    persona,
    id: spec.id,
    kind: spec.kind,
    behavior: spec.behavior,
    notes: bullets(spec.notes),
    refactor: spec.kind === 'refactor',
    verification: fenced(spec.verification ?? '', 'sh'),
    expect: spec.expect,
    gates: gateList(job.gates),
    pins: listed(visible, 30),
    hidden: spec.pins.some(({ hidden }) => hidden),
    scope: spec.scope.join(', '),
    allow: spec.allow.join(', '),
    context,
    continues: job.continues,
    attempt: job.attempt,
    conflicts: listed(job.conflicts, 30),
    failure: why,
    findings: job.findings.map(findingText).join('\n'),
  };
  return renderPrompt('implement', values, [persona]);
}

export function specifyPrompt({ spec, gates, unusable }: JobOf<'specify'>, persona: string): Prompt {
  const mustPass = spec.kind === 'refactor' || spec.claimedDone;
  const values = {
    persona,
    id: spec.id,
    kind: spec.kind,
    behavior: spec.behavior,
    notes: bullets(spec.notes),
    gateOnly: spec.verification,
    mustFail: !mustPass,
    mustPass,
    gates: gateList(gates),
    unusable: bullets(unusable),
  };
  return renderPrompt('specify', values, [persona]);
}

export function decomposePrompt(
  { requirement, existing, gates, unusable }: JobOf<'decompose'>,
  persona: string,
): Prompt {
  const known = bullets(existing.map(({ id, behavior }) => `${id}: ${oneLine(behavior)}`));
  const values = { persona, requirement, existing: known, gates: gateList(gates), unusable: bullets(unusable) };
  return renderPrompt('decompose', values, [persona]);
}

export function dispatchPrompt({ instruction }: JobOf<'dispatch'>, persona: string): Prompt {
  return renderPrompt('dispatch', { persona, instruction }, [persona]);
}

function gateList(gates: Gates): string {
  const commands = Object.values(gates).flat();
  return commands.length > 0 ? fenced(commands.join('\n'), 'sh') : '';
}
