import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { readUserInput } from '../../files/read.ts';
import { define } from '../define.ts';
import { type DraftFlags, toDraft, withDraftFlags } from '../flags/draft.ts';
import { submitCommand } from '../submit.ts';
import { print } from '../terminal/output.ts';

export function register(program: Command): void {
  const command = define(program, 'add [behavior]', 'Queue a feature and print its id', [
    'ctxd add "GET /health returns 200" --verify "node --test tests/health.test.js"',
    'ctxd add "an unknown flag exits 2 and names the flag" --after F01',
    'ctxd add --file docs/export-spec.md',
  ]);
  command.option('--file <path>', 'read the behaviour from a file, or from standard input with -');
  withDraftFlags(command).action(add);
}

async function add(words: string | undefined, { file, ...flags }: DraftFlags & { file?: string }): Promise<void> {
  const behavior = await readBehavior(words, file);
  const ids = await submitCommand({ op: 'add', drafts: [{ ...toDraft(flags), behavior }] });
  print(ids.join('\n'));
}

/** Linux lets one argument hold only 128 KB, which is less than a behaviour may. */
async function readBehavior(words: string | undefined, file: string | undefined): Promise<string> {
  if (words !== undefined && file !== undefined) throw new UsageError('Give the behaviour or --file, not both.');
  if (file !== undefined) return readUserInput(file);
  if (words !== undefined) return words === '-' ? readUserInput(words) : words;
  throw new UsageError('The behaviour is missing. Run `ctxd add "<behavior>"` or `ctxd add --file PATH`.');
}
