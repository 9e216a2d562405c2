import { isDeepStrictEqual } from 'node:util';
import { DAY_MS } from '../../../core/limits.ts';
import { dayBudgetPause } from '../../../core/machine/schedule.ts';
import type { Drift } from '../../../core/schema/drift.ts';
import { count, listed } from '../../../core/text.ts';
import { INSTRUCTION_FILE } from '../../../drift/report.ts';
import { recordDriftRun } from '../../../drift/runs.ts';
import { withoutLikely } from '../../../drift/verdicts.ts';
import { listPaths } from '../../../git/trees.ts';
import type { DaemonDeps } from '../../deps.ts';
import { driftAfter, findingsIn, keysOf, without } from './findings.ts';
import { askAgent, fixMechanically, openFix, takeAgentFix } from './fix.ts';
import { Inspector } from './inspector.ts';
import { Judging } from './judging.ts';

const IN_ANY_CASE = new RegExp(INSTRUCTION_FILE, 'i');
/** A resident daemon is idle between any two features that are added one by one, so it waits for the target to settle. */
const SETTLE_MS = 3000;

/** Checks the target's instruction files once for each daemon, after the target has moved, and daily. */
export class DriftWatch {
  readonly name = 'The drift check';
  private last = { subject: '', at: 0 };
  private hasFailed = false;
  private movedAt = 0;
  private readonly judging: Judging;
  private awaitsVerdicts = false;

  constructor(private readonly deps: DaemonDeps) {
    this.judging = new Judging(deps);
    deps.journal.onEntry(({ type }) => {
      if (deps.mode === 'start' && (type === 'feature_passed' || type === 'target_seen')) this.movedAt = Date.now();
    });
  }

  async isDue(): Promise<boolean> {
    if (this.isStale()) return Date.now() - this.movedAt >= SETTLE_MS || this.isBusy();
    return !this.hasFailed && (this.endedOneOff() !== null || (await this.isFixDeleted()));
  }

  async run(signal: AbortSignal): Promise<void> {
    const { repo, journal, teams } = this.deps;
    const tip = journal.state.target?.commit;
    const isStale = this.isStale();
    if (isStale) this.last = { subject: this.subject(), at: Date.now() };
    if (isStale) this.awaitsVerdicts = false;
    this.hasFailed = true;
    const inspector = (): Inspector => new Inspector(repo, signal);
    if (!teams.current().drift.enabled) this.record(null);
    await this.collectOneOff(inspector);
    const { drift } = journal.state;
    if (drift && (await this.isFixDeleted())) this.record({ ...drift, fix: null });
    if (isStale && tip && teams.current().drift.enabled) await this.check(inspector, tip);
    this.hasFailed = false;
  }

  private async check(inspector: () => Inspector, tip: string): Promise<void> {
    const { repo, journal } = this.deps;
    const wasJudging = this.judging.isUnderWay();
    const files = await listPaths(repo.objects, tip);
    const all = files.some((file) => IN_ANY_CASE.test(file)) ? await inspector().check(tip) : [];
    const agent = all.length > 0 ? this.freeAgent() : null;
    // The check is made again once the verdicts are in, so that people are told once and get one fix.
    this.awaitsVerdicts = wasJudging || (agent !== null && (await this.judging.ask(agent, tip, all)));
    if (this.awaitsVerdicts) return;
    if (all.length > 0) recordDriftRun(repo.project.dataDir, all);
    const reports = withoutLikely(all);
    const previous = journal.state.drift;
    const drift = driftAfter(previous, reports);
    if (!drift) return this.record(null);

    const fixable = findingsIn(reports).filter(({ fix }) => fix !== null || agent !== null);
    const wantsFix =
      drift.severity === 'high' && !drift.fix && !drift.errand && without(fixable, drift.tried).length > 0;
    if (!wantsFix) {
      const wasTold = new Set(previous?.told);
      const next = drift.fix ? `The fix on ${drift.fix.branch} is still open.` : 'See `ctxd drift`.';
      return this.record(drift, drift.told.some((key) => !wasTold.has(key)) ? next : null);
    }
    const tried = { ...drift, tried: [...new Set([...drift.tried, ...keysOf(fixable)])] };
    const draft = await fixMechanically(repo, inspector(), tip, reports);
    if (agent !== null && draft.left.length > 0) return askAgent(this.deps, agent, tried, { ...draft, base: tip });
    const { fix, words } = await openFix(repo, draft);
    this.record({ ...tried, fix }, words);
  }

  private async collectOneOff(inspector: () => Inspector): Promise<void> {
    const { drift } = this.deps.journal.state;
    const oneOff = this.endedOneOff();
    if (!drift || !oneOff) return;
    const { draft, remark } = await takeAgentFix(this.deps, inspector(), oneOff);
    const { fix, words } = await openFix(this.deps.repo, draft);
    this.record({ ...drift, fix, errand: null }, remark ? `${words} ${remark}` : words);
  }

  /** People are notified only if there is a `next`, the words that follow the summary. */
  private record(drift: Drift | null, next: string | null = null): void {
    const { journal } = this.deps;
    if (next === null && isDeepStrictEqual(drift, journal.state.drift)) return;
    const summary =
      drift && `Drift is ${drift.severity}: ${count(drift.issues, 'issue')} in ${listed(drift.files, 3)}.`;
    journal.append([{ type: 'drift_seen', drift, message: next && `${summary} ${next}` }]);
  }

  private subject(): string {
    return JSON.stringify([this.deps.journal.state.target?.commit, this.deps.teams.current().drift]);
  }

  private isStale(): boolean {
    if (this.awaitsVerdicts && !this.judging.isUnderWay()) return true;
    return this.subject() !== this.last.subject || Date.now() - this.last.at >= DAY_MS;
  }

  private isBusy(): boolean {
    return this.deps.journal.state.job !== null;
  }

  private endedOneOff(): Drift['errand'] {
    const { drift, oneOffs } = this.deps.journal.state;
    return drift?.errand && !oneOffs.some(({ id }) => id === drift.errand?.id) ? drift.errand : null;
  }

  private async isFixDeleted(): Promise<boolean> {
    const branch = this.deps.journal.state.drift?.fix?.branch;
    return branch !== undefined && (await this.deps.repo.branchTip(branch)) === null;
  }

  /** One-off jobs run even during a pause, because a person waits for them. Nobody waits for this one. */
  private freeAgent(): string | null {
    const { state } = this.deps.journal;
    const team = this.deps.teams.current();
    return state.pause || dayBudgetPause(state, team, new Date()) ? null : team.drift.agent;
  }
}
