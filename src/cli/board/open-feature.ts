import { messageOf } from '../../core/errors.ts';
import { featureNamed } from '../../core/ids.ts';
import { findSuggestion } from '../../core/machine/commands.ts';
import { oneLine, plain } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { readEntries } from '../../journal/read.ts';
import type { Size } from '../terminal/layout.ts';
import { highlighted, paint } from '../terminal/output.ts';
import { detailText, suggestionText } from '../text/detail.ts';
import { JobPrinter, ofJobs } from '../text/job-printer.ts';
import { detailOf } from '../views/detail.ts';
import { patchOf } from '../views/patch.ts';
import { Pager } from './pager.ts';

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
    this.pager.show(await loadPage(this.project, this.id, this.tab).catch((error) => [oneLine(messageOf(error), 600)]));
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

/** What an open feature shows: the same as `ctxd show`, `ctxd diff` and `ctxd logs`. */
const TABS = ['details', 'diff', 'log'] as const;
export type Tab = (typeof TABS)[number];

const MOST_LINES = 5000;

/** Lines that are safe for a terminal. */
async function loadPage(project: Project, id: string, tab: Tab): Promise<string[]> {
  const loaded = await observe(project);
  const suggestion = findSuggestion(loaded.state, id);
  if (suggestion) {
    return linesOf(tab === 'details' ? plain(suggestionText(suggestion)) : 'No work has been done on it.');
  }
  const feature = featureNamed(loaded.state, id);
  switch (tab) {
    case 'details':
      return linesOf(highlighted(detailText(await detailOf(project, loaded, feature))));
    case 'diff': {
      const lines = linesOf(plain(await patchOf(project, feature)) || 'No change is saved yet.');
      const rest = lines.length > MOST_LINES ? [`… \`ctxd diff ${id}\` has the rest.`] : [];
      return [...lines.slice(0, MOST_LINES).map(diffLine), ...rest];
    }
    case 'log': {
      const written: string[] = [];
      const printer = new JobPrinter(project, 'jsonl', { write: (text) => written.push(text) });
      for (const entry of ofJobs(readEntries(project, loaded, id))) printer.take(entry);
      const lines = linesOf(written.join('') || 'No job has run yet.');
      const start = lines.length > MOST_LINES ? [`… \`ctxd logs ${id}\` has the start.`] : [];
      return [...start, ...lines.slice(-MOST_LINES)];
    }
  }
}

function linesOf(text: string): string[] {
  return text.trimEnd().split('\n');
}

function diffLine(line: string): string {
  if (line.startsWith('diff ')) return paint.bold(line);
  if (line.startsWith('@@')) return paint.cyan(line);
  if (line.startsWith('+')) return paint.green(line);
  return line.startsWith('-') ? paint.red(line) : line;
}
