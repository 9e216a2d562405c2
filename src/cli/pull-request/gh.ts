import * as z from 'zod';
import { CtxdError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { withoutGitLocation } from '../../git/git.ts';
import { findProgram, run } from '../../process/run.ts';

export interface Route {
  branch: string;
  base: string;
  /** This owner's fork holds the branch. It is null when the base's own repository does. */
  fork: string | null;
}

const Listed = z.object({
  url: z.string(),
  title: z.string().default(''),
  body: z.string().default(''),
  isCrossRepository: z.boolean().default(false),
  headRepositoryOwner: z.object({ login: z.string() }).nullish(),
});
type OpenPullRequest = z.infer<typeof Listed>;

export interface Wording {
  title: string;
  body: string;
}

const NEEDS_LOGIN = 4;
const TIMEOUT_SECONDS = 120;

export async function findOpen(root: string, { branch, base, fork }: Route): Promise<OpenPullRequest | undefined> {
  const fields = Object.keys(Listed.shape).join(',');
  const output = await gh(root, ['list', '--head', branch, '--base', base, '--state', 'open', '--json', fields]);
  // `--head` also matches a branch of that name in anyone's fork.
  return parseList(output).find(({ isCrossRepository, headRepositoryOwner }) =>
    fork === null ? !isCrossRepository : headRepositoryOwner?.login.toLowerCase() === fork.toLowerCase(),
  );
}

/** Returns the pull request's URL. With `--head`, gh neither pushes nor forks. */
export async function create(root: string, route: Route, { title, body }: Wording, draft: boolean): Promise<string> {
  const head = route.fork === null ? route.branch : `${route.fork}:${route.branch}`;
  const flags = ['--head', head, '--base', route.base, '--title', title, '--body-file', '-'];
  const output = await gh(root, ['create', ...flags, ...(draft ? ['--draft'] : [])], body);
  return output.split('\n').at(-1) ?? '';
}

export async function edit(root: string, url: string, { title, body }: Wording): Promise<void> {
  await gh(root, ['edit', url, '--title', title, '--body-file', '-'], body);
}

async function gh(root: string, args: string[], input?: string): Promise<string> {
  if (!findProgram('gh')) {
    throw new CtxdError(
      '`ctxd pr` needs gh, the GitHub CLI. Install it from https://cli.github.com, then `gh auth login`.',
    );
  }
  const options = { cwd: root, input, timeoutSeconds: TIMEOUT_SECONDS };
  // Either of the last two would put colour codes into the JSON.
  const plainOutput = { GH_PROMPT_DISABLED: '1', CLICOLOR_FORCE: undefined, GH_FORCE_TTY: undefined };
  const env = { ...withoutGitLocation(process.env), ...plainOutput };
  const { exitCode, stdout, stderr } = await run(['gh', 'pr', ...args], { ...options, env });
  if (exitCode === 0) return stdout.trim();
  if (exitCode === NEEDS_LOGIN) {
    throw new CtxdError('gh is not logged in. Run `gh auth login`, then the command again.');
  }
  const cause = exitCode === null ? `no answer in ${TIMEOUT_SECONDS} s` : oneLine(stderr, 1000);
  throw new CtxdError(`\`gh pr ${args[0]}\` failed: ${cause}\nFix that and run the command again.`);
}

function parseList(output: string): OpenPullRequest[] {
  try {
    return z.array(Listed).parse(JSON.parse(output || '[]'));
  } catch {
    throw new CtxdError(`\`gh pr list\` printed "${oneLine(output, 80)}", which is no list. Check \`gh --version\`.`);
  }
}
