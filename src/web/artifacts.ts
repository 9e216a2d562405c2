import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Entry } from '../core/schema/events.ts';
import type { CheckResult, Outcome } from '../core/schema/outcome.ts';
import type { Project } from '../files/project.ts';
import { jobLogPath } from '../journal/job-log.ts';

export interface Artifact {
  jobId: string;
  name: string;
  path: string;
  /** Only a picture has a type. */
  imageType: string | null;
  check: CheckResult;
  task: string;
  at: string;
  isKept: boolean;
}

const IMAGE_TYPES = new Map([
  ...['png', 'jpeg', 'gif', 'webp', 'avif'].map((ending): [string, string] => [ending, `image/${ending}`]),
  ['jpg', 'image/jpeg'],
  ['svg', 'image/svg+xml'],
]);

/** Lists what a feature's checks left, the latest job's first and its own pictures before the rest. Only these files are ever served. */
export function listArtifacts(project: Project, history: readonly Entry[]): Artifact[] {
  return history.toReversed().flatMap((entry) => {
    if (entry.type !== 'job_finished') return [];
    const { jobId, task, at } = entry;
    const folder = jobLogPath(project, jobId, 'artifacts');
    const found = listChecks(entry.outcome).flatMap((check) =>
      (check.artifacts ?? []).map((name): Artifact => {
        const path = join(folder, name);
        const imageType = IMAGE_TYPES.get(name.split('.').at(-1)?.toLowerCase() ?? '') ?? null;
        return { jobId, name, path, imageType, check, task, at, isKept: existsSync(path) };
      }),
    );
    // A remote worker chose these names, and a check that was reused repeats them.
    const inside = found.filter(({ path }) => path.startsWith(`${folder}/`));
    const rank = ({ check, imageType }: Artifact): number => (check.stage === 'earlier' ? 2 : 0) + (imageType ? 0 : 1);
    return [...new Map(inside.map((artifact) => [artifact.name, artifact])).values()].sort((a, b) => rank(a) - rank(b));
  });
}

export function listChecks(outcome: Outcome): CheckResult[] {
  if (outcome.type === 'rechecked') return outcome.results.map(({ check }) => check);
  return 'checks' in outcome ? outcome.checks : [];
}
