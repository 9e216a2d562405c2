import { Redactor } from '../../../core/redact.ts';
import type { Entry, Pause } from '../../../core/schema/events.ts';
import { WEBHOOK_VARIABLE } from '../../../core/team.ts';
import { oneLine } from '../../../core/text.ts';
import { NO_DAEMON, statusView } from '../../../core/view/status.ts';
import { takesFeatures } from '../../mode.ts';
import type { MaintenanceDeps } from '../maintenance.ts';
import { runCommand } from './command.ts';
import { doneNews, type News, type Notification, newsIn } from './notification.ts';
import { NotificationQueue } from './notifications.ts';
import { postWebhook } from './webhook.ts';

const MESSAGE_LENGTH = 2000;

/** Decides what is worth telling, and hands it to the command and the webhook without waiting for either. */
export class Notifier {
  private readonly command: NotificationQueue;
  private readonly webhook: NotificationQueue;
  /** The pause that people know of. ctxd tries most pauses afresh, and the same one coming back is no news. */
  private knownPause: Pause['reason'] | undefined;
  private hasWorked = false;

  constructor(private readonly deps: Pick<MaintenanceDeps, 'repo' | 'journal' | 'teams' | 'mode' | 'warn'>) {
    const warn = (message: string): void => deps.warn(this.redacted(message));
    this.command = new NotificationQueue('notify.command', warn);
    this.webhook = new NotificationQueue('notify.webhook', warn);
    this.knownPause = deps.journal.state.pause?.reason;
  }

  notice(entry: Entry): void {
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

  private endsPause(entry: Entry): boolean {
    if (entry.type === 'resumed') return this.knownPause === 'manual';
    return entry.type === 'job_finished' && entry.featureId !== null && entry.outcome.type !== 'trouble';
  }

  private send(news: News): void {
    const { repo, journal, teams } = this.deps;
    const { notify } = teams.current();
    const { command } = notify;
    const url = process.env[WEBHOOK_VARIABLE]?.trim() || notify.webhook;
    if (!command && !url) return;
    const notification: Notification = {
      ...news,
      message: oneLine(this.redacted(news.message), MESSAGE_LENGTH),
      at: new Date().toISOString(),
      repository: repo.project.root,
      counts: statusView(journal.state, NO_DAEMON).counts,
    };
    if (command) this.command.add(news.event, (signal) => runCommand(command, notification, repo.project, signal));
    if (url) this.webhook.add(news.event, (signal) => postWebhook(url, notification, signal));
  }

  private redacted(text: string): string {
    return new Redactor(process.env, this.deps.teams.current()).text(text);
  }
}
