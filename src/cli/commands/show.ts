import type { Command } from 'commander';
import { featureNamed } from '../../core/ids.ts';
import { findSuggestion } from '../../core/machine/commands.ts';
import { withSuperseded } from '../../core/machine/state.ts';
import { observeWithReverts } from '../../daemon/rpc/observe-reverts.ts';
import { findProject } from '../../files/project.ts';
import { readDetail } from '../../views/detail.ts';
import { define } from '../define.ts';
import { printHighlighted, printJson } from '../terminal/output.ts';
import { detailText, suggestionText } from '../text/detail.ts';

export function register(program: Command): void {
  define(program, 'show <id>', "Show a feature's history, failures, findings and receipt", [
    'ctxd show F01',
    'ctxd show F01 --json',
  ])
    .option('--json', 'print one JSON value')
    .action(async (id: string, { json }: { json?: boolean }) => {
      const project = findProject();
      const loaded = await observeWithReverts(project);
      const suggestion = findSuggestion(loaded.state, id);
      if (suggestion) {
        const { draft, ...rest } = suggestion;
        return json ? printJson({ ...draft, ...rest }) : printHighlighted(suggestionText(suggestion));
      }
      const detail = await readDetail(project, loaded, featureNamed(withSuperseded(loaded.state), id));
      return json ? printJson(detail) : printHighlighted(detailText(detail));
    });
}
