import { existsSync, realpathSync, rmSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Pin, Spec } from '../../core/schema/feature.ts';
import type { CheckResult } from '../../core/schema/outcome.ts';
import type { TreeEntry } from '../../git/objects.ts';
import { editTree, entryAt, textOf } from '../../git/trees.ts';
import type { JobContext } from '../../workspace/context.ts';
import type { Start } from '../../workspace/workspace.ts';
import { pathsNamedIn } from '../named-files.ts';
import type { Check } from './check.ts';
import { type CheckOptions, CheckRun } from './check-run.ts';

const HIDDEN_OUTPUT = 'The output is withheld, because it may quote a hidden check. `ctxd logs` shows it to a person.';
const NO_TESTS = /no tests? (ran|found|files)|no test suite found|must contain at least one test/i;

/** Without the sandbox, an agent that looks around could read what the last check left in the clone beside its own. */
export function removeHidden({ check, hiddenPaths }: JobContext): void {
  for (const path of hiddenPaths.filter((each) => existsSync(join(check.folder, each)))) {
    check.lend();
    // A check may have put a symlink in its way.
    const file = join(realpathSync(check.folder), path);
    if (realpathSync(file) === file) rmSync(file, { force: true, recursive: true });
  }
}

/** Any command that ran beside a hidden file may have printed it, or the names of its tests. */
export function withoutHiddenOutput(result: CheckResult): CheckResult {
  if (result.on === 'target') return result;
  const red =
    result.red !== null && result.exitCode === 0
      ? 'exited with code 0, but its output does not show that every check passed'
      : result.red;
  const tests = result.tests && { ...result.tests, failedNames: [] };
  return { ...result, red, tests, output: HIDDEN_OUTPUT };
}

/**
 * Returns what the Worker may learn of a red check that ran beside hidden files. The check runs again without them: if
 * it is still red, that output gives nothing away.
 */
export async function redWithoutHidden(
  { run, check, result }: { run: CheckRun; check: Check; result: CheckResult },
  pins: readonly Pin[],
  target: Start,
  options: CheckOptions,
): Promise<Pick<CheckResult, 'red' | 'output'> & { onlyHidden?: true }> {
  if (result.exitCode === 0) return withoutHiddenOutput(result);
  const { vault } = options.context.repo;
  const hidden = pins.filter((pin) => pin.hidden);
  const edits: [string, TreeEntry | null][] = [];
  for (const { path, mode, blob } of hidden) {
    const older = await entryAt(vault, target.tree, path);
    // A command that names the file would only complain that it is missing.
    const blank = pathsNamedIn(check.command).includes(path) ? { mode, id: await vault.writeBlob('') } : null;
    edits.push([path, older && older.id !== blob ? older : blank]);
  }
  const checkTarget = {
    ...run.checkTarget,
    tree: await editTree(vault, run.checkTarget.tree, edits),
    head: target.head,
    hasHiddenPins: false,
  };
  const open = new CheckRun(checkTarget, options, run.buildSteps);
  const without = await open.check({ ...check, needsTests: false, expect: null });
  const missesThem =
    hidden.some(({ path }) => without.output.includes(posix.basename(path))) || NO_TESTS.test(without.output);
  const namesFailures = Boolean(without.tests?.failedNames.length);
  if (without.red !== null && (namesFailures || !missesThem)) return without;
  return {
    red: 'fails on a hidden check: the behaviour must hold in general, not only for the examples in sight',
    output: HIDDEN_OUTPUT,
    onlyHidden: true,
  };
}

/** Takes the strings and numbers that only hidden files hold out of words that the Worker will read. */
export async function withoutHeldOutText(
  words: string,
  { pins, behavior }: Spec,
  { repo }: JobContext,
): Promise<string> {
  const textsOf = async (hidden: boolean): Promise<string> => {
    const wanted = pins.filter((pin) => pin.hidden === hidden);
    return (await Promise.all(wanted.map(({ mode, blob }) => textOf(repo.vault, { mode, id: blob })))).join('\n');
  };
  const known = `${behavior}\n${await textsOf(false)}`;
  const literals = [...(await textsOf(true)).matchAll(/(['"`])(.{4,}?)\1|\b(\d{3,})\b/g)].map(
    (found) => found[2] ?? found[3] ?? '',
  );
  const secrets = literals.filter((literal) => !known.includes(literal)).sort((a, b) => b.length - a.length);
  return secrets.reduce((text, secret) => text.replaceAll(secret, '[held out]'), words);
}
