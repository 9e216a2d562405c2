import { Command } from 'commander';
import { readPackageFile } from '../files/package.ts';
import type { Catalog } from './define.ts';

/** Each name is a file in `commands/` that exports `register`. The small commands in `STEERING` share one. */
const GROUPS: Record<string, string[]> = {
  'Set up:': ['init', 'doctor', 'trust', 'demo', 'completion'],
  'Run:': ['start', 'run', 'stop', 'pause', 'resume', 'worker'],
  'Queue work:': ['add', 'plan', 'import', 'export', 'edit', 'remove', 'dispatch'],
  'Steer:': ['note', 'block', 'retry', 'approve', 'reject', 'fix', 'undo', 'verify', 'review'],
  'Look:': ['status', 'show', 'diff', 'logs', 'events', 'wait', 'watch', 'attach', 'web'],
  'Measure:': ['stats', 'report', 'context', 'ab', 'drift', 'eval', 'measure'],
  'Finish:': ['pr', 'clean'],
};

const STEERING = new Set(['note', 'block', 'retry', 'approve', 'reject', 'fix', 'remove', 'pause', 'resume']);

export const CATALOG: Catalog = {
  names: Object.values(GROUPS).flat(),
  load: async (name) => (CATALOG.names.includes(name) ? (await buildProgram(name)).commands[0] : undefined),
};

interface CommandFile {
  register(program: Command, name: string, catalog: Catalog): void;
}

/** Loads only the command named, where there is one: the others' libraries would triple the start-up time. */
export async function buildProgram(name?: string): Promise<Command> {
  const { version, description } = JSON.parse(readPackageFile('package.json'));
  const program = new Command('ctxd').description(description).version(version).exitOverride();
  program.showHelpAfterError('Add --help to see the usage.');
  const known = name !== undefined && CATALOG.names.includes(name);
  for (const [group, names] of Object.entries(GROUPS)) {
    program.commandsGroup(group);
    for (const each of names.filter((candidate) => !known || candidate === name)) {
      const file: CommandFile = await import(`./commands/${STEERING.has(each) ? 'steering' : each}.ts`);
      file.register(program, each, CATALOG);
    }
  }
  return program;
}
