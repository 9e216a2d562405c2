import type { State } from '../../core/machine/state.ts';
import { Redactor } from '../../core/redact.ts';
import type { Event, Pause } from '../../core/schema/events.ts';
import { WEBHOOK_VARIABLE } from '../../core/team.ts';
import { count, listed, oneLine } from '../../core/text.ts';
import { pauseTitle } from '../../core/view/narrate.ts';
import { featureViews, NO_DAEMON, statusView } from '../../core/view/status.ts';
import { describeLooks, unrated, worthALook } from '../../core/view/worth-a-look.ts';
import { loadRedactor } from '../../secrets/known.ts';
import { type DaemonDeps, takesFeatures } from '../deps.ts';
import { type News, type Notification, NotificationQueue, postWebhook, runCommand } from './receivers.ts';

const MESSAGE_LENGTH = 2000;
const LOOKS_TOLD = 3;

/** Decides what is worth telling, and hands it to the command and the webhook without waiting for either. */
export class Notifier {
  private readonly command: NotificationQueue;
  private readonly webhook: NotificationQueue;
  /** People know of this pause already. ctxd tries most pauses afresh, and the same one coming back is no news. */
  private knownPause: Pause['reason'] | undefined;
  private hasWorked = false;

  constructor(private readonly deps: DaemonDeps) {
    const warn = (message: string): void => deps.warn(this.redact(message));
    this.command = new NotificationQueue('notify.command', warn);
    this.webhook = new NotificationQueue('notify.webhook', warn);
    this.knownPause = deps.journal.state.pause?.reason;
  }

  notice(entry: Event): void {
    if (entry.type === 'job_started' && entry.featureId !== null) this.hasWorked = true;
    if (this.endsPause(entry)) this.knownPause = undefined;
    if (entry.type === 'paused') {
      if (entry.reason === this.knownPause) return;
      this.knownPause = entry.reason;
    }
    const news = newsIn(entry, this.deps.journal.state);
    if (news) this.send(news);
  }

  atRest(): void {
    const { journal, mode } = this.deps;
    if (!this.hasWorked || journal.state.pause || !takesFeatures(mode)) return;
    this.hasWorked = false;
    this.send(doneNews(journal.state));
  }

  async close(): Promise<void> {
    await Promise.all([this.command.close(), this.webhook.close()]);
  }

  private endsPause(entry: Event): boolean {
    if (entry.type === 'resumed') return this.knownPause === 'manual';
    return entry.type === 'job_finished' && entry.featureId !== null && entry.outcome.type !== 'trouble';
  }

  private send(news: News): void {
    const { repo, journal, teams } = this.deps;
    const { notify } = teams.current();
    const { command } = notify;
    const url = process.env[WEBHOOK_VARIABLE]?.trim() || notify.webhook;
    if (!command && !url) return;
    const { counts } = statusView(journal.state, NO_DAEMON);
    const facts = { ...news, at: new Date().toISOString(), repository: repo.project.root, counts };
    const redacted = async (): Promise<Notification> => {
      const { message } = (await loadRedactor(repo.project, teams.current())).prose(news);
      return { ...facts, message: oneLine(message, MESSAGE_LENGTH) };
    };
    if (command)
      this.command.add(news.event, async (signal) => runCommand(command, await redacted(), repo.project, signal));
    if (url) this.webhook.add(news.event, async (signal) => postWebhook(url, await redacted(), signal));
  }

  private redact(text: string): string {
    return new Redactor(process.env, this.deps.teams.current()).text(text);
  }
}

function newsIn(entry: Event, state: State): News | null {
  switch (entry.type) {
    case 'feature_blocked': {
      const { featureId, reason, message } = entry;
      const feature = `${featureId} (${oneLine(state.features.get(featureId)?.spec.behavior ?? '', 80)})`;
      return reason === 'needs_approval'
        ? { event: reason, featureId, reason, message: `${feature} needs your approval: ${message}` }
        : { event: 'blocked', featureId, reason, message: `${feature} is blocked (${reason}): ${message}` };
    }
    case 'paused': {
      const { reason, message } = entry;
      return { event: 'paused', featureId: null, reason, message: `${pauseTitle(entry)}: ${message}` };
    }
    case 'drift_seen':
      if (!entry.drift || entry.message === null) return null;
      return { event: 'drift', featureId: null, reason: entry.drift.severity, message: entry.message };
    default:
      return null;
  }
}

function looksLead(state: State): string {
  const looks = worthALook(state);
  const summary = describeLooks(looks.length, unrated(state).length);
  const first = looks.slice(0, LOOKS_TOLD).map(({ id, reasons }) => `${id}: ${oneLine(reasons[0] ?? '')}`);
  return summary && `${[summary, ...first].join('. ')}. `;
}

function doneNews(state: State): News {
  const features = featureViews(state);
  const left = features.filter((feature) => feature.state !== 'passing').map(({ id }) => id);
  const passing = `${features.length - left.length} of ${count(features.length, 'feature')} passing`;
  const looks = looksLead(state);
  const done = { event: 'done', featureId: null } as const;
  if (left.length === 0) return { ...done, reason: 'all_passing', message: `${looks}All done: ${passing}.` };
  const message = `${looks}Nothing more can be done: ${passing}, ${listed(left)} blocked. See \`ctxd status\`.`;
  return { ...done, reason: 'some_blocked', message };
}
