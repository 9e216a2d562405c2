import { workerPrompt } from '../context/worker-prompt.ts';
import { CtxdError } from '../core/errors.ts';
import { workerFor } from '../core/machine/schedule.ts';
import { type Feature, hiddenPaths, type State } from '../core/machine/state.ts';
import { whyUntrusted } from '../core/team.ts';
import type { Project } from '../files/project.ts';
import { Repository } from '../git/repository.ts';
import { buildImplement, withTargetsKeys } from '../jobs/build.ts';
import { loadRedactor } from '../secrets/known.ts';
import { loadTeamInForce } from '../team/in-force.ts';
import { withServices } from '../workspace/services/services.ts';
import { buildSpawnOptions } from '../workspace/spawn-options.ts';
import { findTarget } from './target.ts';

/** Builds the prompt that the feature's next attempt would get, by the same code and with no daemon. */
export async function previewPrompt(project: Project, state: State, feature: Feature): ReturnType<typeof workerPrompt> {
  const { team } = await loadTeamInForce(project);
  const untrusted = team.trust.untrusted.includes('context.command') ? whyUntrusted(team) : null;
  if (untrusted !== null) throw new CtxdError(untrusted);
  const repo = new Repository(project);
  try {
    const tip = (await findTarget(repo, state, team)).commit;
    const running = { id: 'preview', agent: workerFor(feature, team), attempt: null };
    const redactor = await loadRedactor(project, team);
    const sources = { repo, state, team, redactor: Promise.resolve(redactor), job: running, tip };
    const job = await buildImplement(await withTargetsKeys(sources), feature);
    const surroundings = { project, repo, team, hiddenPaths: hiddenPaths(state) };
    // The clones may be in use, so a user's own context command runs in their checkout.
    const policy = { ...surroundings, sandboxed: false, signal: new AbortController().signal };
    const made = await workerPrompt(job, surroundings, () => buildSpawnOptions(project.root, policy));
    return redactor.shown({ ...made, prompt: withServices(made.prompt, team) });
  } finally {
    repo.close();
  }
}
