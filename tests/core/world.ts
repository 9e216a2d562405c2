import { UsageError } from '../../src/core/errors.ts';
import { apply } from '../../src/core/machine/apply.ts';
import { approveFeature, handleCommand, interrupt } from '../../src/core/machine/commands.ts';
import { abandon, decide } from '../../src/core/machine/decide.ts';
import { failure } from '../../src/core/machine/decide-attempt.ts';
import { isVerifiedByGates, leftOutOf } from '../../src/core/machine/progress.ts';
import { schedule } from '../../src/core/machine/schedule.ts';
import { assertValid, specsOf } from '../../src/core/machine/specs.ts';
import { emptyState } from '../../src/core/machine/state.ts';
import { featuresToUndo, recordUndone } from '../../src/core/machine/undo.ts';
import { resolveTeam } from '../../src/team/resolve.ts';
import { TeamFile } from '../../src/team/schema.ts';

const TEST = 'tests/own.sh';
const pin = (path: string, blob: string, hidden = false) => ({ path, blob, hidden, mode: '100644', digest: blob });

/** The pure core with an injected clock, and roles that answer as they are told. */
export class World {
  readonly state = emptyState();
  readonly entries = [];
  readonly deliveries = [];
  /** `<feature> <commit>` for every green run of a feature's verifier, wanted or late. */
  readonly greenRuns = new Set<string>();
  /** The Verifier said this of each commit that it found green. */
  readonly verdicts = new Map();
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
      if (op === 'undo') {
        const wanted = { task: 'undo', featureIds: [id], withDependents: true } as const;
        const featureIds = featuresToUndo(this.state, wanted).map(({ spec }) => spec.id);
        return [{ type: 'errand_queued', errandId: `E${++this.serial}`, errand: { task: 'undo', featureIds } }];
      }
      if (op === 'revert') return recordUndone(this.state, [{ id, commit: `revert${++this.serial}` }]);
      if (op === 'verify' && (feature.spec.verification || feature.commit)) {
        return [
          { type: 'errand_queued', errandId: `E${++this.serial}`, errand: { task: 'recheck', featureIds: [id] } },
        ];
      }
      const changes = {
        edit: { verification: `check ${++this.serial}`, planned: undefined },
        clear: { verification: null, pins: [], planned: undefined },
        chore: { verification: null, pins: [], planned: undefined, kind: 'chore' },
        pin: { pins: [pin(TEST, `blob${this.serial}`)] },
      }[op];
      if (op === 'verify' || (changes && feature.status.state === 'passing')) return [];
      if (op === 'retryAsIs') return handleCommand(this.state, { op: 'retry', id });
      if (!changes) return handleCommand(this.state, { op, id, ids: [id], reason: 'Later', note: 'Hint', now: true });
      const spec = { ...feature.spec, ...changes };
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
    const outcomes = Object.values(this.possibleOutcomes(job));
    this.end(job, outcomes[luck % outcomes.length]());
  }

  /** Lets all go well until a job can end with the outcome of this name, and ends it so. */
  runUntil(name: string) {
    while (!this.state.job || !this.possibleOutcomes(this.state.job)[name]) {
      if (this.state.job) this.finish(0);
      else if (this.tick().length === 0) throw new Error(`No job could end as ${name}`);
    }
    this.end(this.state.job, this.possibleOutcomes(this.state.job)[name]());
  }

  private end(job, outcome) {
    const delivery = { jobId: job.id, outcome, runs: [] };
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

  /** The first is how the job ends when all goes well. */
  private possibleOutcomes(job) {
    const id = job.featureId ?? this.state.oneOffs[0]?.errand.featureIds[0];
    const feature = this.state.features.get(id);
    const { spec, progress, soFar } = feature ?? {};
    const commit = `commit${++this.serial}`;
    const byGates = Boolean(spec && isVerifiedByGates(spec));
    const check = (green: boolean, stage = byGates ? 'static' : 'verifier', on = 'candidate') => {
      if (green) this.greenRuns.add(`${id} ${commit}`);
      const result = green ? { exitCode: 0, red: null } : { exitCode: 1, red: 'exited with code 1' };
      return { stage, on, featureId: id, command: spec?.verification ?? 'gate', tree: commit, tests: null, ...result };
    };
    const trouble = (reason: string) => () => ({
      type: 'trouble',
      reason,
      message: 'Trouble',
      agent: job.agent ?? undefined,
    });
    const unusable = () => ({ type: 'unusable', message: 'Sorry.' });
    const tests = (verification) => ({
      verification,
      pins: [pin(TEST, commit), pin('tests/held-out.sh', commit, true)],
      dropped: [],
    });
    const ownPins = spec?.pins.filter(({ by }) => by);
    const withoutTest = (kind: string) => () => ({
      type: 'specified',
      kind,
      verification: null,
      pins: [],
      dropped: [],
    });
    const proved =
      (green: boolean, more = {}) =>
      () => ({
        type: 'proved',
        target: commit,
        checks: [check(green)],
        redGate: byGates && !green ? 'gate' : undefined,
        onlyGate: false,
        pinsOnTarget: this.serial % 2 === 0,
        ...more,
      });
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
    const noChange = { patch: '', failure: failure('no_change', 'Nothing.') };
    const dispute = [{ ...pin(TEST, commit), kind: 'test' }];
    const verified =
      (why = null, more = {}) =>
      () => {
        const candidate = { base: 'start', commit, patch: soFar?.report?.patch ?? '' };
        const files = [{ path: 'source', status: 'modified' }];
        const outcome = {
          type: 'verified',
          candidate,
          pins: spec?.pins,
          files,
          checks: [check(!why)],
          failure: why,
          ...more,
        };
        if (!why) this.verdicts.set(commit, outcome);
        return outcome;
      };
    const withEdit = (path: string, more = {}) => {
      const isAmong = (edits = []) => edits.some((edit) => edit.path === path);
      const leftOut = progress && isAmong(leftOutOf(progress)) ? 'left_out' : 'open';
      const status = isAmong(soFar?.approvedEdits) ? 'approved' : leftOut;
      const edit = { path, blob: 'new', kind: 'test', by: 'planner', needed: false, verifies: false, status, ...more };
      return verified(null, { protectedEdits: [edit] });
    };
    const isPlanners = spec?.planned === 'verification' && feature.commit === null;
    const reviewed =
      (files: (string | null)[], priority = 'P0', confirms = []) =>
      () => ({
        type: 'reviewed',
        findings: files.map((file) => ({ priority, title: 'Hm', file, line: null, body: '' })),
        confirms,
      });
    const asked = this.entries.findLast((entry) => entry.type === 'errand_queued' && entry.errandId === job.errandId);
    const command = this.entries.findLast(({ seq, featureId, spec, outcome }) => {
      return seq < asked?.seq && featureId === id && (spec || outcome?.type === 'specified');
    });
    const rechecked = (green: boolean) => () => ({
      type: 'rechecked',
      target: commit,
      results: [
        {
          check: {
            ...check(green, 'earlier', 'target'),
            command: (command?.spec ?? command?.outcome)?.verification ?? 'gate',
          },
          pinsOnTarget: true,
          stillLanded: false,
        },
      ],
    });
    const startsGreen = byGates || (spec?.kind === 'refactor' && feature.commit === null);
    return {
      specify: {
        newTest: () => ({ type: 'specified', ...tests(`check ${commit}`) }),
        sameTest: () => ({ type: 'specified', ...tests(spec.verification ?? 'check'), pins: ownPins }),
        question: () => ({ type: 'asked', question: 'Which?' }),
        chore: withoutTest('chore'),
        test: withoutTest('test'),
        unusable,
        limited: trouble('rate_limit'),
      },
      prove: {
        proved: proved(startsGreen),
        otherColour: proved(!startsGreen),
        greenGate: proved(true, { onlyGate: true }),
        falseRed: proved(false, { falseRed: { code: 'timeout', message: 'It hangs.' } }),
        noSetup: trouble('setup'),
      },
      implement: {
        done: implemented(),
        gaveUp: implemented({ gaveUp: true }),
        noChange: implemented(noChange),
        alreadyDone: implemented({ ...noChange, alreadyDone: true }),
        dispute: implemented({ dispute }),
        onlyDispute: implemented({ ...noChange, dispute }),
        limited: trouble('rate_limit'),
        loggedOut: trouble('auth'),
      },
      rule: {
        accepted: () => {
          const kept = progress.dispute.about === 'done' && { pins: ownPins };
          return { type: 'ruled', reason: 'Yes.', tests: { ...tests(spec.verification), ...kept } };
        },
        refused: () => ({ type: 'ruled', reason: 'No.', tests: null }),
        silent: unusable,
        limited: trouble('rate_limit'),
      },
      verify: {
        green: verified(),
        red: verified(failure('red', 'Red.')),
        heldOut: verified(failure('red', 'Hidden.'), { heldOutOutput: 'Secret.' }),
        workersEdit: verified(failure('guarded', 'Needed.')),
        weak: verified(null, { strength: isPlanners ? { hollow: 'green' } : null }),
        spareEdit: withEdit('CLAUDE.md', { by: 'worker', kind: 'steering' }),
        stubbornEdit: withEdit('CLAUDE.md', { by: 'worker', kind: 'steering', status: 'open' }),
        neededEdit: withEdit('tests/old.sh', { needed: true }),
        noGates: verified(null, byGates ? { checks: [] } : {}),
        conflict: () => ({ type: 'conflicted', paths: ['a'] }),
      },
      review: {
        minor: reviewed([null], 'P3'),
        confirms: reviewed([], 'P3', ['CLAUDE.md', 'tests/old.sh']),
        faultInCode: reviewed([null]),
        faultInTest: reviewed([TEST]),
        faultInBoth: reviewed([null, TEST]),
        unusable,
        limited: trouble('rate_limit'),
      },
      land: {
        landed: () => ({
          type: 'landed',
          commit: (job.errandId ? this.state.oneOffs[0]?.errand.verified : progress?.verified?.candidate)?.commit,
        }),
        moved: () => ({ type: 'target_moved', branch: 'main' }),
        inTheWay: trouble('landing'),
      },
      recheck: { green: rechecked(true), red: rechecked(false) },
    }[job.task];
  }
}
