import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CtxdError, EXIT, UsageError } from '../../../core/errors.ts';
import { oneLine } from '../../../core/text.ts';
import type { FixResult } from '../../../drift/fix.ts';
import type { DriftReport } from '../../../drift/report.ts';
import { applyVerdicts, readVerdicts } from '../../../drift/verdicts.ts';
import { jobMarker } from '../../../files/project.ts';
import { readIfPresent } from '../../../files/read.ts';
import { Clone } from '../../../git/clone.ts';
import { withoutGitLocation } from '../../../git/git.ts';
import type { Repository } from '../../../git/repository.ts';
import { ownCommand } from '../../../process/run.ts';
import { supervise } from '../../../process/supervise.ts';

const TIMEOUT_SECONDS = 120;

/**
 * Runs `ctxd drift` on a commit. It has a clone of its own, so that it waits for no job and sees no uncommitted file,
 * and a process of its own, so that parsing a large repository never stalls the daemon.
 */
export class Inspector {
  private readonly folder: string;
  private readonly clone: Clone;

  constructor(
    private readonly repo: Repository,
    private readonly signal: AbortSignal,
  ) {
    const { stateDir, commonDir } = repo.project;
    this.folder = join(stateDir, 'drift');
    this.clone = new Clone({
      folder: this.folder,
      gitDir: commonDir,
      index: `${this.folder}.index`,
      env: { GIT_LFS_SKIP_SMUDGE: '1' },
      excludes: async () => '',
    });
  }

  async check(commit: string): Promise<DriftReport[]> {
    return this.withVerdicts((await this.drift<{ reports: DriftReport[] }>(commit, [])).reports);
  }

  /** Makes the fixes that are certain, and returns the resulting tree with the report. */
  async fix(commit: string): Promise<FixResult & { tree: string }> {
    const result = await this.drift<FixResult>(commit, ['--fix']);
    return { ...result, reports: this.withVerdicts(result.reports), tree: (await this.clone.snapshot([])).tree };
  }

  /** The clone has a git directory of its own, so the check that runs there knows no verdicts. */
  private withVerdicts(reports: DriftReport[]): DriftReport[] {
    return applyVerdicts(reports, readVerdicts(this.repo.project.dataDir));
  }

  private async drift<Result>(commit: string, flags: string[]): Promise<Result> {
    const { project } = this.repo;
    await this.clone.restore(commit);
    await this.clone.renewDotGit(commit);
    // A path that the user has git ignore is not missing.
    const excludes = join('info', 'exclude');
    writeFileSync(join(this.folder, '.git', excludes), readIfPresent(join(project.commonDir, excludes)) ?? '');

    const output: Record<'stdout' | 'stderr', Buffer[]> = { stdout: [], stderr: [] };
    const { exitCode, ending } = await supervise(ownCommand(['drift', '--json', '--fail-on', 'never', ...flags]), {
      cwd: this.folder,
      env: withoutGitLocation(process.env),
      marker: jobMarker(project),
      sandbox: [],
      signal: this.signal,
      timeoutSeconds: TIMEOUT_SECONDS,
      onOutput: (chunk, stream) => output[stream].push(chunk),
    });
    if (exitCode === 0) return JSON.parse(Buffer.concat(output.stdout).toString());
    const said = oneLine(
      Buffer.concat(output.stderr)
        .toString()
        .replace(/^ctxd: /, ''),
      400,
    );
    const ErrorClass = exitCode === EXIT.usage ? UsageError : CtxdError;
    throw new ErrorClass(`${ending === 'timeout' ? `it took over ${TIMEOUT_SECONDS} s.` : said} See \`ctxd drift\`.`);
  }
}
