// Each of these commands sends one request to the daemon and says what came of it.
import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { findProject } from '../../files/project.ts';
import { define, wholeNumber } from '../define.ts';
import { submitCommand } from '../submit.ts';
import { print } from '../terminal/output.ts';

const DEFINITIONS: Record<string, (program: Command) => void> = {
  note: defineNote,
  block: defineBlock,
  retry: defineRetry,
  approve: defineApprove,
  reject: defineReject,
  fix: defineFix,
  remove: defineRemove,
  pause: definePause,
  resume: defineResume,
};

export function register(program: Command, name: string): void {
  DEFINITIONS[name]?.(program);
}

interface NoteFlags {
  now?: boolean;
  all?: boolean;
  drop?: number;
}

function defineNote(program: Command): void {
  define(program, 'note [id] [text]', 'Steer a feature, or all of them: the note is in every later prompt', [
    'ctxd note F01 "use the parser in src/parse.js"',
    'ctxd note F01 "do not touch the schema" --now',
    'ctxd note --all "dates are stored in UTC"',
  ])
    .option('--now', 'restart the running attempt with it, keeping its files and spending no attempt')
    .option('--all', 'add a standing note for every feature, or list the standing notes')
    .option('--drop <n>', 'remove the standing note of this number', wholeNumber)
    .action(async (id: string | undefined, note: string | undefined, flags: NoteFlags) => {
      if (flags.all || flags.drop !== undefined) return editStandingNotes(id, note, flags);
      if (id === undefined || note === undefined) {
        throw new UsageError('Give a feature and a text, as in `ctxd note F01 "..."`, or run `ctxd note --all "..."`.');
      }
      const [noted] = await submitCommand({ op: 'note', id, note, now: flags.now ?? false });
      print(`The note is added to ${noted}.`);
    });
}

async function editStandingNotes(
  note: string | undefined,
  more: string | undefined,
  { now, drop }: NoteFlags,
): Promise<void> {
  if (more !== undefined || now || (note !== undefined && drop !== undefined)) {
    throw new UsageError('Run `ctxd note --all "<text>"` with the text in quotes, or `ctxd note --all --drop N`.');
  }
  if (note !== undefined) await submitCommand({ op: 'note_all', note });
  if (drop !== undefined) await submitCommand({ op: 'drop_note', number: drop });
  const { notes } = (await observe(findProject())).state;
  print(
    notes.map((each, index) => `${index + 1}  ${each.replaceAll('\n', '\n   ')}`).join('\n') ||
      'There are no standing notes.',
  );
}

function defineBlock(program: Command): void {
  define(program, 'block <id>', 'Set a feature aside, ending its job and keeping its work', [
    'ctxd block F02 --reason "waits for the API key"',
  ])
    .requiredOption('--reason <text>', 'why, for whoever reads the status')
    .action(async (id: string, { reason }: { reason: string }) => {
      const [blocked] = await submitCommand({ op: 'block', id, reason });
      print(`${blocked} is blocked until \`ctxd retry ${blocked}\`.`);
    });
}

function defineRetry(program: Command): void {
  define(program, 'retry <id>', 'Unblock a feature, with fresh attempts and its work so far', [
    'ctxd retry F02 --note "the port comes from config.js"',
  ])
    .option('--note <text>', 'a hint for the Worker')
    .action(async (id: string, { note }: { note?: string }) => {
      const [retried] = await submitCommand({ op: 'retry', id, note });
      print(`${retried} is queued again.`);
    });
}

function defineApprove(program: Command): void {
  define(
    program,
    'approve <ids...>',
    'Queue a suggestion, accept a protected edit, a dispute or a weak test, or rate a landed feature',
    ['ctxd approve S01 S02', 'ctxd approve F03'],
  ).action(async (ids: string[]) => {
    const approved = await submitCommand({ op: 'approve', ids });
    print(approved.join('\n'));
  });
}

function defineReject(program: Command): void {
  define(
    program,
    'reject <ids...>',
    'Drop a suggestion, refuse a protected edit, a dispute or a weak test, or rate a landed feature',
    ['ctxd reject S01'],
  ).action(async (ids: string[]) => {
    const rejected = await submitCommand({ op: 'reject', ids });
    print(rejected.map((id) => `${id} is rejected.`).join('\n'));
  });
}

function defineFix(program: Command): void {
  define(
    program,
    'fix <id> [finding]',
    "Queue a feature that puts a landed feature's finding right, by default the gravest",
    ['ctxd fix F03', 'ctxd fix F03 2'],
  ).action(async (id: string, number: string | undefined) => {
    if (number !== undefined && !/^\d{1,6}$/.test(number)) {
      throw new UsageError(
        `"${oneLine(number, 40)}" is not the number of a finding. \`ctxd status\` gives the numbers.`,
      );
    }
    print(
      (await submitCommand({ op: 'fix', id, finding: number === undefined ? undefined : Number(number) })).join('\n'),
    );
  });
}

function defineRemove(program: Command): void {
  define(program, 'remove <id>', 'Drop a feature from the list; its attempts and anything it landed stay in git', [
    'ctxd remove F03',
  ]).action(async (id: string) => {
    const [removed] = await submitCommand({ op: 'remove', id });
    print(`${removed} is removed.`);
  });
}

function definePause(program: Command): void {
  define(program, 'pause', 'Start no further step until `ctxd resume`; the running one finishes', [
    'ctxd pause',
  ]).action(async () => {
    await submitCommand({ op: 'pause' });
    print('Paused. Run `ctxd resume` to go on.');
  });
}

function defineResume(program: Command): void {
  define(program, 'resume', 'End a pause, whatever its reason', ['ctxd resume']).action(async () => {
    await submitCommand({ op: 'resume' });
    print('Not paused any more.');
  });
}
