import stringWidth from 'string-width';
import { firstProgress } from '../../core/machine/progress.ts';
import { activeFeature, type Feature, type RunningJob, type State } from '../../core/machine/state.ts';
import type { OneOffJob } from '../../core/schema/events.ts';
import { Phase } from '../../core/schema/feature.ts';
import { ROLE_OF } from '../../core/schema/job.ts';
import { listed, oneLine } from '../../core/text.ts';
import { costText } from '../../core/view/narrate.ts';
import type { StatusView } from '../../core/view/status.ts';
import { wrapped } from '../terminal/layout.ts';
import { paint, withCommands } from '../terminal/output.ts';
import { NOT_RUNNING, remoteText } from '../text/status.ts';
import type { Live } from './live.ts';

/** Tells what is being worked on, by whom, since when and at what cost. The job's activity goes below these lines. */
export function nowLines({ state, status }: Live, width: number, now: number): string[] {
  const { job } = state;
  const oneOff = state.oneOffs.find(({ id }) => id === job?.errandId);
  const feature = oneOff ? undefined : activeFeature(state);
  const isTaken = status.daemon.running && !status.waitingFor;
  const working = job && isTaken ? [workerLine(job, now)] : wrapped(withCommands(idleLine(state, status)), width);
  if (oneOff) return [`${paint.bold(oneOff.id)}  ${oneLine(oneOffTitle(oneOff.errand), width)}`, ...working];
  if (feature?.status.state !== 'active') return working;

  const { spec, costUsd, costComplete } = feature;
  const sinceStart = status.daemon.running ? `${clock(feature.status.since, now)} in all, ` : '';
  const soFar = paint.dim(`${sinceStart}${costText(costUsd, costComplete)} so far`);
  const phases = phaseLine(feature, feature.progress.phase);
  const together = `${phases}   ${soFar}`;
  return [
    `${paint.bold(spec.id)}  ${oneLine(spec.behavior, width)}`,
    ...(stringWidth(together) <= width ? [together] : [phases, soFar]),
    ...working,
  ];
}

function workerLine({ task, agent, attempt, since, cancelled }: RunningJob, now: number): string {
  const role = task === 'land' ? 'daemon' : ROLE_OF[task];
  const name = paint.bold(role.charAt(0).toUpperCase() + role.slice(1));
  const facts = [
    agent === null || agent === role ? name : `${name} (${oneLine(agent)})`,
    attempt && `attempt ${attempt}`,
    clock(since, now),
    cancelled && 'being interrupted',
  ];
  return facts.filter(Boolean).join(', ');
}

function idleLine(state: State, status: StatusView): string {
  if (!status.daemon.running) return NOT_RUNNING;
  if (status.waitingFor) return remoteText(status);
  if (state.pause) return 'No step starts while the daemon is paused.';
  if (status.counts.active + status.counts.not_started > 0) return 'Between steps.';
  if (status.counts.blocked > 0) return 'What is left waits for you.';
  return 'Nothing to do. Queue a feature with `ctxd add "..."`.';
}

/** Brackets mark the phase even without colour. Only a feature that still needs a test has `specify` ahead, and `rule` is a detour. */
function phaseLine({ spec }: Feature, current: Phase): string {
  return Phase.options
    .filter(
      (phase) => phase === current || (phase === 'specify' ? firstProgress(spec).phase === phase : phase !== 'rule'),
    )
    .map((phase) => (phase === current ? paint.bold(paint.yellow(`[${phase}]`)) : paint.dim(phase)))
    .join(paint.dim(' › '));
}

function oneOffTitle(oneOff: OneOffJob): string {
  switch (oneOff.task) {
    case 'decompose':
      return `Plan: ${oneOff.requirement}`;
    case 'find-gaps':
      return `Compare the plan ${oneOff.planId} with its requirement`;
    case 'dispatch':
      return `Dispatch: ${oneOff.instruction}`;
    case 'review':
      return `Review: ${oneOff.intent}`;
    case 'judge-drift':
      return 'Judge the likely drift';
    case 'order-skills':
      return 'Evaluate the Planner';
    case 'undo':
      return `Undo ${listed(oneOff.featureIds)}`;
    case 'recheck':
      return `Verify ${listed(oneOff.featureIds)}`;
  }
}

/** Gives the time between two moments as a stopwatch shows it, so that a running figure keeps its width. */
export function clock(from: string | number, to: string | number): string {
  const seconds = Math.max(0, Math.floor((new Date(to).getTime() - new Date(from).getTime()) / 1000));
  const twoDigits = (part: number): string => String(part % 60).padStart(2, '0');
  const minutes = Math.floor(seconds / 60);
  const start = minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${twoDigits(minutes)}`;
  return `${start}:${twoDigits(seconds)}`;
}
