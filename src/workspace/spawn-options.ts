import { dirname } from 'node:path';
import { isModelKey } from '../agents/model-keys.ts';
import { jobMarker } from '../files/project.ts';
import { checkoutsOf } from '../git/checkouts.ts';
import { canUseSeatbelt } from '../process/seatbelt.ts';
import type { SpawnOptions } from '../process/supervise.ts';
import { jobEnvironment } from './environment.ts';
import { withNeighbours } from './neighbours.ts';
import { buildSandboxArgs, type Occupant, type SandboxPolicy } from './sandbox/policy.ts';

export type { SandboxPolicy };

export function buildSpawnOptions(
  folder: string,
  policy: SandboxPolicy,
  alsoReadable: string[] = [],
  occupant: Occupant = 'other',
): SpawnOptions {
  const { project, sandboxed, signal } = policy;
  const roots = checkoutsOf(project).map(({ root }) => root);
  const withholds = typeof occupant === 'string' ? isModelKey : occupant.isOthersKey;
  return {
    cwd: folder,
    // Should a job delete the clone's `.git`, git must not find another repository above it.
    env: { ...jobEnvironment(folder, roots, policy.team, withholds), GIT_CEILING_DIRECTORIES: dirname(folder) },
    marker: jobMarker(project),
    sandbox: sandboxed ? withNeighbours(buildSandboxArgs(folder, policy, occupant, alsoReadable), folder, project) : [],
    prefersOwnSandbox:
      !sandboxed && policy.team.workspace.sandbox !== 'off' && process.platform === 'darwin' && canUseSeatbelt(),
    signal,
  };
}
