import { messageOf } from '../../core/errors.ts';
import { featureNamed } from '../../core/ids.ts';
import { findSuggestion } from '../../core/machine/commands.ts';
import { withSuperseded } from '../../core/machine/state.ts';
import { oneLine, plain } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { readEntries } from '../../journal/read.ts';
import { readDetail } from '../../views/detail.ts';
import { readPatch } from '../../views/patch.ts';
import type { Row, Size } from '../terminal/layout.ts';
import { highlighted, paint } from '../terminal/output.ts';
import { detailText, suggestionText } from '../text/detail.ts';
import { JobLogText, selectJobs } from '../text/job-log.ts';
import { Pager } from './pager.ts';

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

  render(size: Size): Row[] {
    const tabs = TABS.map((tab) => (tab === this.tab ? paint.yellow(`[${tab}]`) : tab));
    return this.pager.render(`${this.id}  ${tabs.join(' ')}`, size);
  }
}

/** An open feature shows the same as `ctxd show`, `ctxd diff` and `ctxd logs`. */
const TABS = ['details', 'diff', 'log'] as const;
export type Tab = (typeof TABS)[number];

const MOST_LINES = 5000;

/** The page's lines are safe for a terminal. */
async function loadPage(project: Project, id: string, tab: Tab): Promise<string[]> {
  const loaded = await observe(project);
  const suggestion = findSuggestion(loaded.state, id);
  if (suggestion) {
    return linesOf(tab === 'details' ? plain(suggestionText(suggestion)) : 'No work has been done on it.');
  }
  const feature = featureNamed(withSuperseded(loaded.state), id);
  switch (tab) {
    case 'details':
      return linesOf(highlighted(detailText(await readDetail(project, loaded, feature))));
    case 'diff': {
      const lines = linesOf(plain(await readPatch(project, feature)) || 'No change is saved yet.');
      const rest = lines.length > MOST_LINES ? [`… \`ctxd diff ${id}\` has the rest.`] : [];
      return [...lines.slice(0, MOST_LINES).map(diffLine), ...rest];
    }
    case 'log':
      return logEnd(new JobLogText(project, 'jsonl').read(selectJobs(readEntries(project, loaded, id))), id);
  }
}

/** Keeps only the last lines as the log goes by, however long it is. */
function logEnd(pieces: Iterable<string>, id: string): string[] {
  let lines = [''];
  let isCut = false;
  for (const piece of pieces) {
    const unended = lines.pop() ?? '';
    const all = lines.concat((unended + piece).split('\n'));
    isCut ||= all.length > MOST_LINES;
    lines = all.slice(-MOST_LINES);
  }
  const end = linesOf(lines.join('\n') || 'No job has run yet.');
  return isCut ? [`… \`ctxd logs ${id}\` has the start.`, ...end] : end;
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
