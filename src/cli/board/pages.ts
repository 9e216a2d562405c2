import { featureNamed } from '../../core/ids.ts';
import { findSuggestion } from '../../core/machine/commands.ts';
import { plain } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import type { Project } from '../../files/project.ts';
import { readEntries } from '../../journal/read.ts';
import { highlighted, paint } from '../terminal/style.ts';
import { detailText, suggestionText } from '../text/detail.ts';
import { JobPrinter, ofJobs } from '../text/job-printer.ts';
import { detailOf } from '../views/detail.ts';
import { patchOf } from '../views/patch.ts';

/** What an open feature shows: the same as `ctxd show`, `ctxd diff` and `ctxd logs`. */
export const TABS = ['details', 'diff', 'log'] as const;
export type Tab = (typeof TABS)[number];

const MOST_LINES = 5000;

/** Lines that are safe for a terminal. */
export async function pageOf(project: Project, id: string, tab: Tab): Promise<string[]> {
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
