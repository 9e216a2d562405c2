import { existsSync, realpathSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type Command, Option } from 'commander';
import { KINDS, type Kind } from '../../core/kinds.ts';
import type { Draft } from '../../core/schema/feature.ts';
import { findProject } from '../../files/project.ts';
import { cdCommand } from '../../team/detect/shell.ts';
import { pathsNamedIn } from '../../verify/named-files.ts';
import { repeated, wholeNumber } from '../define.ts';

export interface DraftFlags {
  id?: string;
  verify?: string;
  pin?: string[];
  hidden?: string[];
  expect?: string;
  allow?: string[];
  scope?: string[];
  after?: string[];
  priority?: number;
  kind?: Kind;
  agent?: string;
}

/** `add` and `edit` share these flags. */
export function withDraftFlags(command: Command): Command {
  return command
    .option('--id <id>', 'its id, instead of the next of F01, F02, ...')
    .option(
      '--verify <command>',
      'a shell line that exits 0 once the behaviour is there; without it the Planner writes one',
    )
    .option('--pin <path>', 'a verifier file that the Worker cannot change (repeatable)', repeated)
    .option('--hidden <path>', 'a pin that no agent sees until it lands (repeatable)', repeated)
    .option('--expect <regex>', "text that the verifier's output must hold")
    .option('--allow <glob>', 'files where this feature may make protected edits (repeatable)', repeated)
    .option('--scope <glob>', 'the only files that the Worker may change (repeatable)', repeated)
    .option('--after <id>', 'a feature that must pass first (repeatable)', repeated)
    .option('--priority <n>', 'lower goes first (default: 100)', wholeNumber)
    .addOption(new Option('--kind <kind>', 'what sort of change it is (default: create)').choices(KINDS))
    .option('--agent <name>', 'the agent that builds it, instead of the Worker');
}

/** The result holds only what was given, so that an edit leaves the rest alone. */
export function toDraft({ verify, after, pin, hidden, ...rest }: DraftFlags): Partial<Draft> {
  const { root } = findProject();
  const fromTop = (paths?: string[]): string[] | undefined =>
    paths?.map((path) => relative(root, resolve(path)) || '.');
  const draft = {
    ...rest,
    verification: verify && inCurrentFolder(verify, root),
    dependsOn: after,
    pin: fromTop(pin),
    hidden: fromTop(hidden),
  };
  return Object.fromEntries(Object.entries(draft).filter(([, value]) => value !== undefined));
}

/** Checks start at the top. A command that was typed further down runs there, unless the files that it names are the top's. */
function inCurrentFolder(command: string, root: string): string {
  const folder = relative(root, realpathSync('.'));
  if (folder === '' || command.trim() === '') return command;
  const named = pathsNamedIn(command).filter((path) => path !== '.');
  // A test that is yet to be written is known by its folder.
  const spelled = named.filter((path) => /[./]/.test(path) || command.includes(`cd ${path}`));
  const isFoundFrom = (start: string): boolean =>
    spelled.some(
      (path) => existsSync(join(start, path)) || (path.includes('/') && existsSync(join(start, dirname(path)))),
    );
  const isHere = spelled.some((path) => existsSync(path));
  const isAtTop = spelled.some((path) => existsSync(join(root, path)));
  if (!isHere && (isAtTop || (isFoundFrom(root) && !isFoundFrom('.')))) return command;
  const into = cdCommand(folder);
  return /[;&|\n]/.test(command.replaceAll('&&', '')) ? `${into} || exit; ${command}` : `${into} && ${command}`;
}
