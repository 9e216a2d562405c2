import { messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { Project } from '../../files/project.ts';
import type { Size } from '../terminal/layout.ts';
import { paint } from '../terminal/style.ts';
import { Pager } from './pager.ts';
import { pageOf, TABS, type Tab } from './pages.ts';

/** One page of one feature or suggestion. */
export class OpenFeature {
  readonly pager: Pager;
  private reading: 'no' | 'yes' | 'and again' = 'no';

  constructor(
    private readonly project: Project,
    readonly id: string,
    readonly tab: Tab,
    private readonly onRead: () => void,
  ) {
    this.pager = new Pager(tab === 'log' ? 'end' : 'start');
    void this.refresh();
  }

  /** Reads the page again. However many calls come during a reading, one more follows it. */
  async refresh(): Promise<void> {
    const busy = this.reading !== 'no';
    this.reading = busy ? 'and again' : 'yes';
    if (busy) return;
    this.pager.show(await pageOf(this.project, this.id, this.tab).catch((error) => [oneLine(messageOf(error), 600)]));
    this.onRead();
    const again = this.reading === 'and again';
    this.reading = 'no';
    if (again) await this.refresh();
  }

  tabBeside(step: 1 | -1): Tab {
    return TABS.at((TABS.indexOf(this.tab) + step) % TABS.length) ?? this.tab;
  }

  render(size: Size): string[] {
    const tabs = TABS.map((tab) => (tab === this.tab ? paint.yellow(`[${tab}]`) : tab));
    return this.pager.render(`${this.id}  ${tabs.join(' ')}`, size);
  }
}
