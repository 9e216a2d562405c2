import { realpathSync } from 'node:fs';
import { relative } from 'node:path';
import type { Prompt } from '../../core/schema/agent.ts';
import type { Pin } from '../../core/schema/feature.ts';
import { fields, git } from '../../git/git.ts';
import type { Repository } from '../../git/repository.ts';
import { forAgents } from '../../verify/pins/apply.ts';
import { badEntry, hashOf, readNamedFile } from '../lab/file.ts';
import type { MeasureFile } from './file.ts';
import { runUserCommand } from './shell.ts';

/** A prompt of the user's own. ctxd cannot tell its template from its values, so the hash is of all of it. */
export async function ownPrompt(path: string, file: MeasureFile, root: string): Promise<Prompt> {
  const [entry, text] = await promptText(path, file, root);
  if (text.trim() === '') throw badEntry(path, entry, 'The prompt is empty. Fix it and run the command again.');
  return { text, hash: hashOf(text) };
}

/** HEAD, and whether the checkout differs from it. The experiment's own file does not count: the hashes cover it. */
export async function checkoutState(repo: Repository, path: string): Promise<{ commit: string; dirty: boolean }> {
  const commit = await repo.head();
  const status = await git(repo.place, ['status', '--porcelain', '-z', '--no-renames', '--untracked-files=all']);
  const own = relative(repo.project.root, realpathSync(path));
  return { commit, dirty: fields(status).some((line) => line.slice('XY '.length) !== own) };
}

/** The commit as an agent may read it: with the visible pins, and without the hidden ones. */
export async function readableCommit(repo: Repository, commit: string, pins: readonly Pin[]): Promise<string> {
  const tree = await repo.objects.treeOf(commit);
  const shown = await forAgents(repo, tree, pins);
  return shown === tree ? commit : repo.commit(repo.objects, shown, [commit], 'The files that the agent may read');
}

async function promptText(path: string, file: MeasureFile, root: string): Promise<[entry: string, text: string]> {
  const { prompt = '', promptFile, promptCommand } = file;
  if (promptFile !== undefined) return ['promptFile', readNamedFile(promptFile, { path, entry: 'promptFile', root })];
  if (promptCommand === undefined) return ['prompt', prompt];
  const { stdout, failure } = await runUserCommand(promptCommand, { root });
  if (failure !== null) throw badEntry(path, 'promptCommand', `${failure}\nIt runs in ${root}. Fix it and try again.`);
  return ['promptCommand', stdout];
}
