import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import { LIMITS } from '../../core/limits.ts';
import type { Prompt } from '../../core/schema/agent.ts';
import type { Pin } from '../../core/schema/feature.ts';
import { oneLine } from '../../core/text.ts';
import { uncommittedFiles } from '../../git/reads.ts';
import type { Repository } from '../../git/repository.ts';
import { collect } from '../../process/supervise.ts';
import { forAgents } from '../../verify/pins/apply.ts';
import { badEntry, hashOf, readNamedFile } from '../file.ts';
import type { MeasureFile } from './file.ts';

/** ctxd cannot tell the template of a user's own prompt from its values, so the hash is of all of it. */
export async function readOwnPrompt(path: string, file: MeasureFile, root: string): Promise<Prompt> {
  const [entry, text] = await readPromptText(path, file, root);
  if (text.trim() === '') throw badEntry(path, entry, 'The prompt is empty. Fix it and run the command again.');
  return { text, hash: hashOf(text) };
}

/** The experiment's own file does not make the checkout dirty, since the hashes cover it. */
export async function readCheckoutState(repo: Repository, path: string): Promise<{ commit: string; dirty: boolean }> {
  const commit = await repo.head();
  const uncommitted = await uncommittedFiles(repo.project.root);
  const own = relative(repo.project.root, realpathSync(path));
  return { commit, dirty: uncommitted.some((file) => file.path !== own) };
}

/** Returns the commit as an agent may read it: with the visible pins, and without the hidden ones. */
export async function commitReadableFiles(repo: Repository, commit: string, pins: readonly Pin[]): Promise<string> {
  const tree = await repo.objects.treeOf(commit);
  const shown = await forAgents(repo, tree, pins);
  return shown === tree ? commit : repo.commit(repo.objects, shown, [commit], 'The files that the agent may read');
}

async function readPromptText(path: string, file: MeasureFile, root: string): Promise<[entry: string, text: string]> {
  const { prompt = '', promptFile, promptCommand } = file;
  if (promptFile !== undefined) return ['promptFile', readNamedFile(promptFile, { path, entry: 'promptFile', root })];
  if (promptCommand === undefined) return ['prompt', prompt];
  const { stdout, failure } = await runUserCommand(promptCommand, { root });
  if (failure !== null) throw badEntry(path, 'promptCommand', `${failure}\nIt runs in ${root}. Fix it and try again.`);
  return ['promptCommand', stdout];
}

export interface UserShell {
  root: string;
  signal?: AbortSignal;
}

const TIMEOUT_SECONDS = 120;
const STDERR_SHOWN = 600;

/** Runs a shell line as the user would: in their checkout, with their environment. */
export async function runUserCommand(
  command: string,
  { root, signal }: UserShell,
  input?: string,
): Promise<{ stdout: string; failure: string | null }> {
  const { stdout, stderr, failure } = await collect(['sh', '-c', command], {
    cwd: root,
    env: process.env,
    // The marker is not a daemon's, since one that starts meanwhile would take the command for a leftover.
    marker: 'CTXD_MEASURE',
    sandbox: [],
    signal,
    input,
    timeoutSeconds: TIMEOUT_SECONDS,
    maxBytes: LIMITS.inputFileBytes,
  });
  const said = oneLine(stderr.slice(-STDERR_SHOWN), STDERR_SHOWN);
  return { stdout, failure: failure && `\`${oneLine(command)}\` ${failure}${said ? `: ${said}` : '.'}` };
}
