import { join } from 'node:path';
import type { Prompt } from '../core/schema/agent.ts';
import type { JobOf } from '../core/schema/job.ts';
import { fields, tryGit } from '../git/git.ts';
import type { Repository } from '../git/repository.ts';
import { textOf } from '../git/trees.ts';
import type { SpawnOptions } from '../process/supervise.ts';
import type { JobContext } from '../workspace/context.ts';
import { readPersona } from './persona.ts';
import { implementPrompt } from './prompts.ts';
import { type BuiltContext, buildContext } from './strategies/index.ts';

const SUBJECTS_SHOWN = 10;
const OWN_COMMIT = /^(Ctxd-|Prepare the tests of )/m;

/** Without this, each feature of a night would have git search through all those before it. */
const lastListed = new WeakMap<Repository, { commit: string; subjects: string[] }>();

/** Builds the Worker's prompt exactly as it is sent. The spawn options are for a user's own context command. */
export async function workerPrompt(
  job: JobOf<'implement'>,
  { repo, project, team, hiddenPaths }: Pick<JobContext, 'repo' | 'project' | 'team' | 'hiddenPaths'>,
  buildSpawnOptions: () => SpawnOptions,
): Promise<{ prompt: Prompt; context: BuiltContext }> {
  const { behavior, notes, verification, pins } = job.spec;
  const verifierFiles = [];
  // `none` looks at no file, so none is read for it.
  const wanted = job.context.strategy === 'none' ? [] : pins.filter(({ hidden }) => !hidden);
  for (const { path, mode, blob } of wanted) {
    verifierFiles.push({ path, text: await textOf(repo.vault, { mode, id: blob }) });
  }
  const building = buildContext({
    settings: job.context,
    git: repo.place,
    commit: job.base,
    behavior,
    notes,
    verification,
    verifierFiles,
    hiddenPaths,
    cacheDir: join(project.stateDir, 'context'),
    buildSpawnOptions,
  });
  const [context, persona, subjects] = await Promise.all([
    building,
    readPersona(job.agent, job.base, { repo, project, team }),
    listRecentSubjects(repo, job.base),
  ]);
  return { prompt: implementPrompt(job, persona, context.text, subjects), context };
}

/** People's commits set the style, so ctxd's own are passed over. */
async function listRecentSubjects(repo: Repository, commit: string): Promise<string[]> {
  const last = lastListed.get(repo);
  const isSame = last && (last.commit === commit || (await isOwnChild(repo, commit, last.commit)));
  const subjects = isSame ? last.subjects : await searchSubjects(repo, commit);
  lastListed.set(repo, { commit, subjects });
  return subjects;
}

async function isOwnChild({ objects }: Repository, commit: string, parent: string): Promise<boolean> {
  const text = (await objects.read(commit)).toString();
  const headers = text.slice(0, text.indexOf('\n\n'));
  return headers.match(/^parent .*/gm)?.join() === `parent ${parent}` && OWN_COMMIT.test(text.slice(headers.length));
}

async function searchSubjects({ place }: Repository, commit: string): Promise<string[]> {
  const people = ['--no-merges', '--invert-grep', '-E', `--grep=${OWN_COMMIT.source}`];
  const format = ['-z', '--no-show-signature', '--format=%s'];
  return fields((await tryGit(place, ['log', `-${SUBJECTS_SHOWN}`, ...people, ...format, commit, '--'])).stdout);
}
