import type { JobOf } from '../core/schema/job.ts';
import type { CheckResult, OutcomeOf } from '../core/schema/outcome.ts';
import { oneLine, plain } from '../core/text.ts';
import type { Objects } from '../git/objects.ts';
import { isOwnModule } from './own-module.ts';
import { isTopManifest } from './protected/harness.ts';

type FalseRed = OutcomeOf<'proved'>['falseRed'];

const COMMAND_NOT_FOUND = 127;
/** dash and bash put it so. A name with a slash is a file of the repository, which the Worker may write. */
const NOT_FOUND = /: (\w[\w.+-]*): (?:command )?not found$/m;
const INSTALLED_RUNNER = /^(vitest|jest|mocha|tsx|tsc|ava|playwright)$/;
/** Node, Vite, Python, Go and Rust name a package that is not installed in these ways. */
const MISSING_PACKAGE = [
  /(?:Cannot find (?:package|module)|Failed to (?:resolve import|load url)) ['"]?((?:@[\w.-]+\/)?[a-z][\w.-]*)[\w./-]*['" ]/g,
  /No module named '?(\w+)(?:'|$)/gm,
  /no required module provides package ([\w./-]+)/g,
  /(?:unresolved import|can't find crate for) `(\w+)`/g,
];

/** Says why a red verifier does not show that the behaviour is missing, if it does not. */
export async function findFalseRed(objects: Objects, job: JobOf<'prove'>, result: CheckResult): Promise<FalseRed> {
  const command = `\`${oneLine(result.command)}\``;
  if (result.code === 'timeout') {
    return {
      code: 'timeout',
      message: `Before any work, ${command} ${result.red}, which does not show that the behaviour is missing.`,
    };
  }
  const output = plain(result.output);
  const program = result.exitCode === COMMAND_NOT_FOUND ? NOT_FOUND.exec(output)?.[1] : undefined;
  const packages = new Set(MISSING_PACKAGE.flatMap((sign) => [...output.matchAll(sign)].map(([, name = '']) => name)));
  if (!program && packages.size === 0) return undefined;

  // The first feature of a project brings its manifest, and with that its runner.
  const hasManifest = [...(await objects.readTree(await objects.treeOf(job.target))).keys()].some(isTopManifest);
  const comesWithManifest = !hasManifest && INSTALLED_RUNNER.test(program ?? '');
  const isCalled = program && (result.command.split(/[\s;&|()]+/).includes(program) || output.includes(`> ${program}`));
  if (program && !comesWithManifest && isCalled && !job.behavior.includes(program)) {
    return { code: 'missing_program', message: `${command} is red only because the program ${program} was not found.` };
  }
  for (const name of hasManifest ? packages : []) {
    if (await isOwnModule(objects, job, name)) continue;
    return {
      code: 'missing_package',
      message: `${command} is red because the package ${name} is not installed. If it is a module that the Worker is to write, name the test file after it.`,
    };
  }
  return undefined;
}
