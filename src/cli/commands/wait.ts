import type { Command } from 'commander';
import { EXIT } from '../../core/errors.ts';
import { featureNamed } from '../../core/ids.ts';
import type { State } from '../../core/machine/state.ts';
import { type FeatureView, featureViews } from '../../core/view/status.ts';
import { connect } from '../../daemon/rpc/connection.ts';
import { followState, observe } from '../../daemon/rpc/observe.ts';
import { findProject, type Project } from '../../files/project.ts';
import { define, wholeNumber } from '../define.ts';
import { print, printJson, warn } from '../terminal/output.ts';
import { NOT_RUNNING } from '../text/status.ts';

/** A daemon may be starting, and some pauses end by themselves, so a standstill must last this many polls. */
const STALLED_POLLS = 5;
const POLL_MS = 1000;

export function register(program: Command): void {
  define(program, 'wait [id]', 'Wait until a feature, or every one, passes (exit 0) or cannot go on (exit 3)', [
    'ctxd wait F01',
    'ctxd wait --timeout 600',
  ])
    .option('--timeout <seconds>', 'give up after this long', wholeNumber)
    .option('--json', 'print one JSON value')
    .action(wait);
}

async function wait(id: string | undefined, { timeout, json }: { timeout?: number; json?: boolean }): Promise<void> {
  const project = findProject();
  const loaded = await observe(project);
  const wanted = id && featureNamed(loaded.state, id).spec.id;
  const watched = (): FeatureView[] => featureViews(loaded.state).filter((feature) => !wanted || feature.id === wanted);
  const isSettled = (): boolean => watched().every(({ state }) => state === 'passing' || state === 'blocked');

  const stops: (() => void)[] = [];
  const gaveUp = await new Promise<string | null>((done) => {
    if (isSettled()) return done(null);
    stops.push(followState(project, loaded, () => isSettled() && done(null)));
    stops.push(onStandstill(project, loaded.state, timeout, done));
  });
  for (const stop of stops) stop();

  const features = watched();
  if (gaveUp) warn(gaveUp);
  if (json) printJson(wanted ? (features[0] ?? null) : features);
  else for (const feature of features) print(stateLine(feature));
  if ((wanted && features.length === 0) || features.some(({ state }) => state !== 'passing')) {
    process.exitCode = EXIT.no;
  }
}

function stateLine({ id, state, blocked }: FeatureView): string {
  return blocked ? `${id} ${state} (${blocked.reason})` : `${id} ${state}`;
}

function onStandstill(
  project: Project,
  state: State,
  timeout: number | undefined,
  giveUp: (why: string) => void,
): () => void {
  const deadline = Date.now() + (timeout ?? Infinity) * 1000;
  let polls = 0;
  const timer = setInterval(async () => {
    if (Date.now() >= deadline) return giveUp(`Still not done after ${timeout} s.`);
    const signal = AbortSignal.timeout(POLL_MS);
    const connection = await connect(project, signal);
    connection?.close();
    const paused =
      state.pause && !state.pause.until && !state.job ? `The daemon is paused: ${state.pause.message}` : null;
    const why = connection || signal.aborted ? paused : NOT_RUNNING;
    polls = why ? polls + 1 : 0;
    if (why && polls >= STALLED_POLLS) giveUp(why);
  }, POLL_MS);
  return () => clearInterval(timer);
}
