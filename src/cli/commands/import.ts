import { relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../../core/errors.ts';
import type { Imported, TaskList } from '../../core/schema/task-list.ts';
import { whyUntrusted } from '../../core/team.ts';
import { count, oneLine } from '../../core/text.ts';
import { observe } from '../../daemon/rpc/observe.ts';
import { submit } from '../../daemon/rpc/submit.ts';
import { findProject, type Project } from '../../files/project.ts';
import { readUserInput } from '../../files/read.ts';
import { isFolder, readTaskFolder } from '../../import/folder.ts';
import { findWantedPins } from '../../import/pins.ts';
import { asQueued, importedBy, listOf, planImport } from '../../import/plan.ts';
import { readTaskList } from '../../import/read.ts';
import { withoutTypedSecrets } from '../../secrets/typed.ts';
import { loadTeamInForce } from '../../team/in-force.ts';
import { define } from '../define.ts';
import { print, printJson, printWarnings } from '../terminal/output.ts';

const FORMATS = `
Formats, told apart by content:
  ctxd's own (JSON, JSON lines, YAML or exported Markdown), feature_list.json,
  Ralph's prd.json, Task Master's tasks.json, a PRD with stories, a ralphex plan,
  spec-kit's or Kiro's tasks.md, a Backlog.md task or a folder of them, a Markdown
  checklist, CSV from Jira, Linear or a spreadsheet, beads' issues.jsonl, and the
  JSON of \`gh issue list\``;

export function register(program: Command): void {
  define(program, 'import [file]', 'Queue the features of a task list, from a file, a folder or stdin with -', [
    'ctxd import feature_list.json --dry-run',
    'ctxd import specs/001-login/tasks.md',
    'ctxd import backlog/tasks',
    'gh issue list --label ready --limit 999 --json number,title,body,url,state | ctxd import -',
  ])
    .option('--dry-run', 'show what would be queued, with every command, and change nothing')
    .option('--json', 'print one JSON value')
    .addHelpText('after', FORMATS)
    .action(importFile);
}

async function importFile(path: string | undefined, { dryRun = false, json = false }): Promise<void> {
  if (path === undefined && process.stdin.isTTY) {
    throw new UsageError('Name the task list, as in `ctxd import feature_list.json`, or pipe it in.');
  }
  const project = findProject();
  const given = path === '-' ? undefined : path;
  const found =
    given !== undefined && isFolder(given)
      ? await readTaskFolder(given)
      : await readTaskList(await readUserInput(given ?? '-'), given ?? 'Standard input');
  // A pipe's name, as from `<(gh issue list)`, says nothing about which list it is.
  const isPipe = given === undefined || /^\/(dev|proc)\//.test(given);
  const file = isPipe ? null : relative(project.root, resolve(given));
  const reading = found.asChecklist ? asQueued((await observe(project)).state, found, file) : found;
  const list = listOf(reading, file);

  const result = dryRun ? await previewImport(project, list) : await submit(project, { op: 'import', list });
  const features = result.imported ?? [];
  const warnings = [...(reading.warnings ?? []), ...result.warnings];
  printWarnings(warnings);
  if (json) printJson({ format: list.format, features, warnings });
  else print(importText(list, features, dryRun));
}

async function previewImport(project: Project, typed: TaskList): Promise<{ imported: Imported[]; warnings: string[] }> {
  const { team, warnings } = await loadTeamInForce(project);
  const untrusted = whyUntrusted(team);
  if (untrusted !== null) warnings.push(untrusted);
  const { state } = await observe(project);
  const caller = { root: project.root, env: process.env };
  const around = { project, caller, target: state.target?.commit, loadTeam: async () => team, warnings };
  const { list } = await withoutTypedSecrets({ op: 'import', list: typed }, around);
  const steps = planImport(state, list, team, warnings);
  await findWantedPins(project.root, steps, warnings);
  return { imported: steps.map(importedBy), warnings };
}

const ROWS = 15;

/** Tells what an import did. A dry run shows every feature, and every command in full. */
function importText({ format }: TaskList, features: readonly Imported[], dryRun: boolean): string {
  const changed = features.filter(({ change }) => change === 'added' || change === 'updated');
  const shown = dryRun ? changed : changed.slice(0, ROWS);
  const tally = (['added', 'updated', 'unchanged', 'kept'] as const).flatMap((wanted) => {
    const total = features.filter(({ change }) => change === wanted).length;
    return total === 0 ? [] : `${total} ${wanted === 'kept' ? 'already started' : wanted}`;
  });
  const claims = changed.filter(({ claimedDone }) => claimedDone).length;
  const commands = changed.filter(({ verification }) => verification !== null).length;
  const readThem = dryRun ? '' : ' Read them with `ctxd export` before `ctxd run`.';
  return [
    ...shown.flatMap((feature) => rowsOf(feature, dryRun)),
    changed.length > shown.length && `and ${changed.length - shown.length} more`,
    `${count(features.length, 'feature')} in the ${format} format${tally.length > 0 ? ': ' : ''}${tally.join(', ')}.`,
    claims > 0 && `${claims} claimed done. That is only a claim: each passes once its verifier has run.`,
    commands > 0 && `${count(commands, 'verification command')} will be run in a shell, with your rights.${readThem}`,
    commands < changed.length &&
      `${changed.length - commands} without a command; the Planner writes a test for each that needs one.`,
    (dryRun || changed.length === 0) && `Nothing was changed${dryRun ? ', since this is a dry run' : ''}.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function rowsOf({ id, behavior, verification, claimedDone, change }: Imported, withCommand: boolean): string[] {
  const row = `${change.padEnd(7)}  ${id}  ${oneLine(behavior, 70)}${claimedDone ? '  (claimed done)' : ''}`;
  if (!withCommand || verification === null) return [row];
  // A command is quoted where a terminal would hide a part of it.
  return [row, `         $ ${/[\p{Cc}\p{Cf}]/u.test(verification) ? JSON.stringify(verification) : verification}`];
}
