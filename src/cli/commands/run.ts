import type { Command } from 'commander';
import { EXIT } from '../../core/errors.ts';
import { owedChecks } from '../../core/machine/state.ts';
import { NO_DAEMON, statusView } from '../../core/view/status.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { runInForeground } from '../foreground.ts';
import { print } from '../terminal/output.ts';
import { summaryText } from '../text/status.ts';

export function register(program: Command): void {
  define(program, 'run', 'Work until nothing more can be done; exit 0 if every feature passes, else 3', [
    'ctxd run',
  ]).action(async () => {
    const state = await runInForeground(findProject(), 'run');
    const status = statusView(state, NO_DAEMON);
    print(`\n${summaryText(status)}`);
    const isUnchecked = state.oneOffs.flatMap(owedChecks).length > 0;
    if (isUnchecked || status.counts.passing < status.features.length) process.exitCode = EXIT.no;
  });
}
