import { type Command, Option } from 'commander';
import { UsageError } from '../../core/errors.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { type DraftFlags, toDraft, withDraftFlags } from '../flags/draft.ts';
import { submitCommand } from '../submit.ts';
import { print } from '../terminal/output.ts';

interface Flags extends DraftFlags {
  clear?: string[];
}

const CLEARED: Record<string, Partial<Draft>> = {
  verify: { verification: null },
  pin: { pin: [] },
  hidden: { hidden: [] },
  expect: { expect: null },
  allow: { allow: [] },
  scope: { scope: [] },
  after: { dependsOn: [] },
  agent: { agent: null },
  notes: { notes: [] },
};

export function register(program: Command): void {
  const command = define(
    program,
    'edit <id> [behavior]',
    'Change a feature that has not passed; its work so far is kept',
    [
      'ctxd edit F01 --verify "npm test -- health" --priority 1',
      'ctxd edit F02 "GET /health returns 200 and the version" --clear after',
    ],
  );
  withDraftFlags(command)
    .addOption(new Option('--clear <setting...>', 'settings to take away').choices(Object.keys(CLEARED)))
    .action(edit);
}

async function edit(id: string, behavior: string | undefined, { clear = [], ...flags }: Flags): Promise<void> {
  const changes: Partial<Draft> = Object.assign({}, ...clear.map((name) => CLEARED[name]), toDraft(flags));
  if (behavior !== undefined) changes.behavior = behavior;
  if (Object.keys(changes).length === 0) {
    throw new UsageError(`Say what to change about ${id}. See \`ctxd edit --help\`.`);
  }
  const [edited = id] = await submitCommand({ op: 'edit', id, changes });
  const blocked = (await observe(findProject())).state.features.get(edited)?.status.state === 'blocked';
  print(`${edited} is edited.${blocked ? ` It stays blocked until \`ctxd retry ${edited}\`.` : ''}`);
}
