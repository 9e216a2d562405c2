import { realpathSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { CtxdError, UsageError } from '../../core/errors.ts';
import { MB } from '../../core/limits.ts';
import { excerpt, oneLine, plain } from '../../core/text.ts';
import { collect, type SpawnOptions } from '../../process/supervise.ts';
import { listAllowed, readAllowed } from './files.ts';
import { pack } from './pack.ts';
import type { ChosenContext, ContextRequest } from './request.ts';
import { queryOf } from './terms.ts';

const TIMEOUT_SECONDS = 120;
const MOST_OUTPUT_BYTES = 8 * MB;
const FEWEST_TOKENS_A_FILE = 100;
const FEWEST_FILES = 5;
const SHOWN_ERROR_LENGTH = 1000;

/** Shows the files that the user's command prints, in its order. */
export async function commandContext(request: ContextRequest): Promise<ChosenContext> {
  const spawnOptions = request.buildSpawnOptions();
  const printed = pathsPrinted(await runCommand(request, spawnOptions), spawnOptions.cwd);
  const allowed = new Map((await listAllowed(request)).map((file) => [file.path, file]));
  const files = printed.flatMap((path) => allowed.get(path) ?? []);
  const budget = request.settings.tokens;
  const texts = await readAllowed(request.git, files, Math.max(FEWEST_FILES, budget / FEWEST_TOKENS_A_FILE));
  const choices = texts.map((file) => ({ ...file, reason: 'listed by context.command' }));
  return pack(choices, queryOf(request), budget);
}

async function runCommand(
  { settings: { command }, behavior }: ContextRequest,
  spawnOptions: SpawnOptions,
): Promise<string> {
  if (!command?.trim()) {
    throw new UsageError('context.strategy is "command", but context.command is not set. Set it in the team file.');
  }
  const { stdout, stderr, failure } = await collect(['/bin/sh', '-c', command], {
    ...spawnOptions,
    input: `${behavior}\n`,
    timeoutSeconds: TIMEOUT_SECONDS,
    maxBytes: MOST_OUTPUT_BYTES,
  });
  if (spawnOptions.signal?.aborted) throw new CtxdError('context.command was cancelled.');
  if (failure === null) return stdout;
  const advice = 'Fix it in the team file, or choose another context.strategy.';
  const said = plain(excerpt(stderr, SHOWN_ERROR_LENGTH)).trim();
  throw new CtxdError(`context.command \`${oneLine(command)}\` ${failure}. ${advice}\n${said}`.trimEnd());
}

/** Tools print `./a`, `a` or an absolute path, which may or may not have its symlinks resolved. */
function pathsPrinted(output: string, cwd: string): string[] {
  const roots = [...new Set([cwd, realpathSync(cwd)])];
  const lines = output.split(/[\r\n]/).map((line) => plain(line).trim());
  return [...new Set(lines.flatMap((line) => roots.map((root) => relative(root, resolve(root, line)))))];
}
