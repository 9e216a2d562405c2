import type { Command } from 'commander';
import { carryOut } from '../carry-out.ts';
import { define } from '../define.ts';
import { type DraftFlags, draftFrom, withDraftFlags } from '../draft-flags.ts';
import { print } from '../output.ts';

export function register(program: Command): void {
  const command = define(program, 'add <behavior>', 'Queue a feature and print its id', [
    'ctxd add "GET /health returns 200" --verify "node --test tests/health.test.js"',
    'ctxd add "an unknown flag exits 2 and names the flag" --after F01',
  ]);
  withDraftFlags(command).action(async (behavior: string, flags: DraftFlags) => {
    const ids = await carryOut({ op: 'add', drafts: [{ ...draftFrom(flags), behavior }] });
    print(ids.join('\n'));
  });
}
