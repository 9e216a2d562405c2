import { UsageError } from '../../src/core/errors.ts';
import { apply } from '../../src/core/machine/apply.ts';
import { approveFeature, handleCommand, interrupt } from '../../src/core/machine/commands.ts';
import { abandon, decide } from '../../src/core/machine/decide.ts';
import { failure } from '../../src/core/machine/decide-attempt.ts';
import { schedule } from '../../src/core/machine/schedule.ts';
import { assertValid, specsOf } from '../../src/core/machine/specs.ts';
import { emptyState } from '../../src/core/machine/state.ts';
import { resolveTeam } from '../../src/team/resolve.ts';
import { TeamFile } from '../../src/team/schema.ts';

/** The pure core with an injected clock, and roles that answer as they are told. */
export class World {
  readonly state = emptyState();
  readonly entries = [];
  readonly deliveries = [];
  /** `<feature> <commit>` for every green run of a feature's verifier, wanted or late. */
  readonly greenRuns = new Set<string>();
  readonly team;
  now = new Date('2027-01-05T12:00:00Z');
  private serial = 0;

  constructor(file = {}) {
    this.team = resolveTeam(TeamFile.parse(file), { planner: 'claude', worker: 'claude', critic: 'codex' });
    this.record([{ type: 'target_seen', branch: 'main', commit: 'start' }]);
  }

  record(events) {
    for (const event of events) {
      const entry = { ...event, seq: this.state.seq + 1, at: this.now.toISOString() };
      apply(this.state, entry);
      this.entries.push(entry);
    }
    return events;
  }

  add(draft) {
    this.command(() => {
      const specs = specsOf(this.state, [{ behavior: 'It works', ...draft }], this.team);
      assertValid(this.state, specs, this.team);
      return specs.map((spec) => ({ type: 'feature_added', featureId: spec.id, spec }));
    });
  }

  handleCommand(op: string, id: string) {
    const feature = this.state.features.get(id);
    if (!feature) return;
    this.command(() => {
      if (op === 'approve') return [approveFeature(feature)];
      if (op === 'verify' && feature.spec.verification) {
        return [
          { type: 'errand_queued', errandId: `E${++this.serial}`, errand: { task: 'recheck', featureIds: [id] } },
        ];
      }
      if (op === 'verify' || (op === 'edit' && feature.status.state === 'passing')) return [];
      if (op !== 'edit')
        return handleCommand(this.state, { op, id, ids: [id], reason: 'Later', note: 'Hint', now: true });
      const spec = { ...feature.spec, verification: `check ${++this.serial}` };
      return [...interrupt(this.state, feature), { type: 'feature_edited', featureId: id, spec }];
    });
  }

  tick() {
    return this.record(schedule(this.state, { team: this.team, now: this.now, takesFeatures: true }));
  }

  /** Ends the running job. Luck 0 is how it goes when all goes well. */
  finish(luck: number) {
    const { job } = this.state;
    if (!job) return;
    const outcomes = this.outcomesOf(job);
    const delivery = { jobId: job.id, outcome: outcomes[luck % outcomes.length](), runs: [] };
    this.deliveries.push(delivery);
    this.deliver(delivery);
  }

  deliver(delivery) {
    return this.record(decide(this.state, delivery, this.team, this.now));
  }

  crash() {
    if (this.state.job) this.record(abandon(this.state, this.state.job, { runs: [], work: null }));
  }

  /** Runs until nothing more can be done, and returns the number of steps. */
  settle(luck = () => 0, most = 2000) {
    for (let steps = 0; steps < most; steps++) {
      const { job, pause } = this.state;
      if (job) this.finish(luck());
      else if (pause?.until && new Date(pause.until) > this.now) this.now = new Date(pause.until);
      else if (this.tick().length === 0) return steps;
    }
    throw new Error('The loop does not end');
  }

  private command(decide) {
    try {
      this.record(decide());
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
    }
  }

  private outcomesOf(job) {
    const id = job.featureId ?? this.state.oneOffs[0]?.errand.featureIds[0];
    const feature = this.state.features.get(id);
    const commit = `commit${++this.serial}`;
    const check = (green: boolean, stage = 'verifier', on = 'candidate') => {
      if (green) this.greenRuns.add(`${id} ${commit}`);
      const result = green ? { exitCode: 0, red: null } : { exitCode: 1, red: 'exited with code 1' };
      return {
        stage,
        on,
        featureId: id,
        command: feature?.spec.verification ?? '',
        tree: commit,
        tests: null,
        ...result,
      };
    };
    const trouble = (reason: string) => () => ({
      type: 'trouble',
      reason,
      message: 'Trouble',
      agent: job.agent ?? undefined,
    });
    const unusable = () => ({ type: 'unusable', message: 'Sorry.' });
    const proved =
      (green: boolean, onlyGate = false) =>
      () => ({ type: 'proved', target: commit, checks: [check(green)], onlyGate, pinsOnTarget: this.serial % 2 === 0 });
    const implemented =
      (more = {}) =>
      () => ({
        type: 'implemented',
        work: { base: 'start', commit, pinned: [] },
        patch: commit,
        summary: '',
        followUps: [],
        remarks: [],
        failure: null,
        ...more,
      });
    const verified =
      (why = null) =>
      () => ({
        type: 'verified',
        candidate: { base: 'start', commit, patch: feature?.soFar.report?.patch ?? '' },
        pins: [],
        checks: [check(why === null)],
        failure: why,
      });
    const reviewed = (priority: string) => () => ({
      type: 'reviewed',
      findings: [{ priority, title: 'Hm', file: null, line: null, body: '' }],
    });
    const rechecked = (green: boolean) => () => ({
      type: 'rechecked',
      target: commit,
      results: [{ check: check(green, 'earlier', 'target'), pinsOnTarget: true, stillLanded: false }],
    });
    const isRefactor = feature?.spec.kind === 'refactor' && feature.commit === null;
    return {
      specify: [
        () => ({ type: 'specified', verification: `check ${commit}`, pins: [], dropped: [] }),
        unusable,
        trouble('rate_limit'),
      ],
      prove: [proved(isRefactor), proved(!isRefactor), trouble('setup')],
      implement: [
        implemented(),
        implemented({ gaveUp: true }),
        implemented({ patch: '', failure: failure('no_change', 'Nothing.') }),
        trouble('rate_limit'),
        trouble('auth'),
      ],
      verify: [
        verified(),
        verified(failure('red', 'Red.')),
        verified(failure('guarded', 'Guarded.')),
        () => ({ type: 'conflicted', paths: ['a'] }),
      ],
      review: [reviewed('P3'), reviewed('P0'), unusable, trouble('rate_limit')],
      land: [
        () => ({ type: 'landed', commit: feature?.progress.verified?.candidate.commit }),
        () => ({ type: 'target_moved', branch: 'main' }),
        trouble('landing'),
      ],
      recheck: [rechecked(true), rechecked(false)],
    }[job.task];
  }
}
