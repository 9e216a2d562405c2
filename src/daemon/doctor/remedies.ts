import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { TEAM_FILE } from '../../core/team.ts';
import { listed } from '../../core/text.ts';
import { isEnvFile } from '../../files/env-file.ts';
import { checkoutsOf } from '../../git/checkouts.ts';
import { fields, tryGit } from '../../git/git.ts';
import { listWorktreeIncludes } from '../../team/detect/copies.ts';
import type { JobContext } from '../../workspace/context.ts';
import { listRepointed } from '../../workspace/environment.ts';
import { databaseNotices } from '../../workspace/notices.ts';

/** Tools read these by themselves, and projects keep them out of git since they hold tokens or one person's choices. */
const LOCAL_SETTINGS =
  /^(\.npmrc|\.yarnrc(\.yml)?|bunfig\.toml|pip\.conf|uv\.toml|auth\.json|nuget\.config|(local|gradle)\.properties|\.?mise(\..+)?\.toml|\.tool-versions|master\.key|database\.yml|local_settings\.py)$/i;
const NOT_FOUND = /([\w.+-]+): (?:command )?not found$/m;
const NO_DATABASE = /ECONNREFUSED|connection refused|could not connect|connection to server|DATABASE_URL|REDIS_URL/i;

/** Says what a clone lacks that the user's checkout has, as far as that can explain a failure with this output. */
export async function findRemedies(output: string, key: string, tree: string, context: JobContext): Promise<string[]> {
  const { project, team, check } = context;
  const isLacking = (path: string): boolean =>
    existsSync(join(project.root, path)) && !existsSync(join(check.folder, path));
  const listing = await tryGit({ cwd: project.root }, ['ls-files', '-z', '--others', '--directory']);
  const roots = checkoutsOf(project).map(({ root }) => root);
  const pointedAt = listRepointed(process.env, roots, team).map(([, path]) => path.replace(/^\.\//, ''));
  const isNeeded = (path: string): boolean =>
    LOCAL_SETTINGS.test(basename(path)) ||
    isEnvFile(path) ||
    (path.includes('.') && path !== TEAM_FILE && output.includes(path));
  const untracked = fields(listing.stdout).filter((path) => !path.endsWith('/') && isNeeded(path));
  const files = [...new Set([...untracked, ...pointedAt, ...(await listWorktreeIncludes(project.root))])].filter(
    isLacking,
  );

  const remedies: string[] = [];
  const program = NOT_FOUND.exec(output)?.[1];
  if (program) remedies.push(`${program} is not on a job's PATH. Install it, or have workspace.setup do so.`);
  if (files.length > 0) {
    remedies.push(
      `A clone lacks your untracked ${listed(files)}. List what is needed under workspace.copy in ${TEAM_FILE}.`,
    );
  }
  for (const { manifest, path } of await check.neighbours.listOutsidePaths(tree)) {
    if (!output.includes(basename(path))) continue;
    remedies.push(
      `${manifest} depends on ${path}, outside the repository. A clone sees a package directly beside your checkout, and ` +
        'cannot write to it. Otherwise name it by an absolute path, or make it a submodule.',
    );
  }
  // A service that did not start refuses connections too, and adding one is no remedy for that.
  if (NO_DATABASE.test(output) && !key.startsWith('workspace.services')) {
    const [withheld] = databaseNotices(project.root, team);
    remedies.push(
      withheld ?? `If it needs a server, such as a database, add one under workspace.services in ${TEAM_FILE}.`,
    );
  }
  return remedies;
}
