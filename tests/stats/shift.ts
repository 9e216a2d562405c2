import { failure } from '../../src/core/machine/decide-attempt.ts';
import { buildRecord } from '../../src/stats/record/rows.ts';
import { computeStats } from '../../src/stats/stats.ts';
import { World } from '../core/world.ts';

/** One Worker run: fields of its `AgentRun`, and how it ends. `red` is the command that fails. */
type Try = {
  red?: 'lint' | 'build' | 'verifier';
  ends?: 'no_change' | 'rate_limit' | 'crash' | 'hangs';
} & Record<string, unknown>;

export const usage = (tokens: number | null, costUsd: number | null) => ({
  inputTokens: tokens,
  outputTokens: tokens === null ? null : 0,
  costUsd,
});

/** Takes features through the real core, with scripted outcomes. Unless it is told otherwise, a job takes ten seconds. */
export class Shift extends World {
  critic = usage(0, 0);

  /** Works on a new feature until it passes or the tries run out. Then it is blocked, unless the last one hangs. */
  work(id: string, tries: Try[], draft = {}) {
    this.add({ id, verification: `verifier ${id}`, ...draft });
    this.goOn(id, tries);
    return this;
  }

  goOn(id: string, tries: Try[]) {
    const left = [...tries];
    let current: Try = {};
    while (!['passing', 'blocked'].includes(this.state.features.get(id).status.state)) {
      if (this.state.pause?.until) this.now = new Date(this.state.pause.until);
      this.tick();
      const { job } = this.state;
      if (!job) continue;
      if (job.task === 'implement') current = left.shift();
      if (current?.ends === 'hangs') return;
      if (!current) {
        this.handleCommand('block', id);
        this.deliver({ jobId: job.id, outcome: { type: 'unusable' }, runs: [this.run({ usage: usage(0, 0) })] });
        return;
      }
      this.pass(job.task === 'implement' ? Number(current.seconds ?? 10) : 10);
      if (current.ends === 'crash') this.crash();
      else this.deliver({ jobId: job.id, ...this.resultOf(job, current) });
    }
  }

  pass(seconds: number) {
    this.now = new Date(this.now.getTime() + seconds * 1000);
  }

  async stats(selection = {}, drift = []) {
    return computeStats(await buildRecord(this.entries, async () => new Map(), null), drift, selection);
  }

  async groups(selection = {}) {
    return (await this.stats(selection)).groups.map(({ group }) => group);
  }

  private run(fields) {
    const given = { strategy: 'none', tokens: 0, files: [] };
    const defaults = { agent: 'worker', model: 'small', promptHash: 'aaa', usage: usage(100, 1), context: given };
    return { ...defaults, filesRead: null, filesEdited: [], toolCalls: 0, durationMs: 0, ...fields };
  }

  private resultOf({ id: commit, task, featureId, agent }, { red, ends, ...fields }: Try) {
    const { spec, progress } = this.state.features.get(featureId);
    const check = (stage: string, command: string, isRed: boolean) => ({
      ...{ stage, command, featureId, on: 'candidate', tests: null },
      ...{ exitCode: Number(isRed), red: isRed ? 'failed' : null },
    });
    if (task === 'prove') {
      const checks = [check('verifier', spec.verification, !spec.claimedDone)];
      return { outcome: { type: 'proved', target: commit, checks, pinsOnTarget: true }, runs: [] };
    }
    if (task === 'review')
      return { outcome: { type: 'reviewed', findings: [] }, runs: [this.run({ usage: this.critic, model: 'critic' })] };
    if (task === 'land') return { outcome: { type: 'landed', commit: progress.verified.candidate.commit }, runs: [] };
    if (task === 'verify') {
      const all = [
        check('static', 'npm run lint', red === 'lint'),
        check('static', 'tsc', red === 'build'),
        check('verifier', spec.verification, red === 'verifier'),
      ];
      const checks = all.slice(0, all.findIndex((each) => each.red) + 1 || all.length);
      const why = red ? failure('red', String(fields.message ?? `${red} failed.`)) : null;
      return {
        outcome: { type: 'verified', candidate: { base: 'start', commit, patch: commit }, checks, failure: why },
        runs: [],
      };
    }
    const runs = [this.run(fields)];
    if (ends === 'rate_limit') return { outcome: { type: 'trouble', reason: ends, agent }, runs };
    const why = ends === 'no_change' ? failure(ends, 'Nothing.') : null;
    return {
      outcome: { type: 'implemented', work: { base: 'start', commit }, patch: commit, followUps: [], failure: why },
      runs,
    };
  }
}

export const file = (path: string, tokens: number, lines: number) => ({
  path,
  tokens,
  reason: '',
  lines: [[1, lines]],
});
