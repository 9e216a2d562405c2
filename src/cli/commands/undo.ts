import type { Command } from 'commander';
import { EXIT } from '../../core/errors.ts';
import { excerpt, listed, shortCommit } from '../../core/text.ts';
import { undoFeatures } from '../../daemon/rpc/undo.ts';
import { findProject } from '../../files/project.ts';
import { define } from '../define.ts';
import { withProgress } from '../one-off.ts';
import { indented, print, printJson } from '../terminal/output.ts';

const OUTPUT_SHOWN = 2000;

export function register(program: Command): void {
  define(
    program,
    'undo <ids...>',
    'Take a landed feature and its tests back, by a verified commit; exit 3 if it cannot be undone',
    ['ctxd undo F03', 'ctxd undo F01 --with-dependents'],
  )
    .option('--with-dependents', 'also take back the landed features that depend on it')
    .option('--json', 'print one JSON value')
    .action(undo);
}

async function undo(
  ids: string[],
  { withDependents = false, json }: { withDependents?: boolean; json?: boolean },
): Promise<void> {
  const project = findProject();
  const result = await withProgress(project, (options) => undoFeatures(project, { ids, withDependents }, options));
  if (!result.undone) process.exitCode = EXIT.no;
  if (json) return printJson(result);
  if (!result.undone) {
    const output = excerpt(result.output, OUTPUT_SHOWN).trimEnd();
    return print(output ? `${indented(output)}\n${result.message}` : result.message);
  }
  const [first, ...others] = result.featureIds;
  const which = others.length > 0 ? 'one of them' : 'it';
  print(
    `${shortCommit(result.commit)} takes back ${listed(result.featureIds)}. ` +
      `\`ctxd retry ${first} --note "..."\` builds ${which} anew, and \`ctxd remove ${first}\` drops it.`,
  );
}
