import type { Command } from 'commander';
import { featureNamed } from '../../core/ids.ts';
import { count } from '../../core/text.ts';
import { previewPrompt } from '../../daemon/preview.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { print, printJson } from '../terminal/output.ts';
import { table } from '../terminal/table.ts';

export function register(program: Command): void {
  define(program, 'context <id>', "Show the files picked for a feature, why, and the Worker's exact prompt", [
    'ctxd context F01',
  ])
    .option('--json', 'print one JSON value')
    .action(async (id: string, { json }: { json?: boolean }) => {
      const project = findProject();
      const { state } = await observe(project);
      const { prompt, context } = await previewPrompt(project, state, featureNamed(state, id));
      const { strategy, tokens, files } = context;
      if (json) return printJson({ strategy, tokens, files, prompt: prompt.text });
      print(`Strategy ${strategy}: ${count(files.length, 'file')}, about ${count(tokens, 'token')}`);
      const rows = files.map((file) => [file.path, String(file.tokens), file.reason]);
      if (rows.length > 0) print(table(rows, '  '));
      print(`\nThe prompt:\n\n${prompt.text}`);
    });
}
