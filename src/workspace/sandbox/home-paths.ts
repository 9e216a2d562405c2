import { homedir } from 'node:os';
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import { isWithin, realPaths } from '../../process/mounts.ts';
import type { Env } from '../../process/run.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Tools add entries to these folders, so each job gets its own. */
export const TOOL_FOLDERS = words(`
  .config .local/bin .local/share .local/state .local/share/pnpm .cargo .cargo/bin go go/bin .m2 .gradle .bun .bundle .dotnet
`);

/** A tool must be able to write these, and needs nothing that they held. */
export const SCRATCH_PATHS = words(`
  .cargo/.package-cache .cargo/.package-cache-mutate .cargo/.global-cache .cargo/.crates.toml .cargo/.crates2.json
  .local/state/pnpm .gradle/daemon .gradle/.tmp .gradle/workers .gradle/notifications .gradle/native
`);

/** Setup and checks use the user's own caches. Agents get others, since a check would trust what they left there. */
export const CACHES = words(`
  .cache .npm .yarn/berry .bun/install/cache .deno .node-gyp .cargo/registry .cargo/git .rustup go/pkg .m2/repository
  .m2/wrapper .gradle/caches .gradle/wrapper .gradle/jdks .nuget/packages .gem .bundle/cache .local/share/uv
  .local/share/gem .local/share/virtualenvs .cache/go-build .cache/pip .cache/uv go/pkg/mod $CARGO_TARGET_DIR
`);

/** npm and pnpm check what they take from these against its hash, so agents can share them. */
export const VERIFIED_CACHES = words('.npm/_cacache .local/share/pnpm/store .pnpm-store');

/** An agent's caches start from these parts of the user's, which are mirrored to this many levels. */
export const SEEDS: Record<string, number> = {
  'go/pkg/mod/cache/download': Number.POSITIVE_INFINITY,
  '.cargo/registry/index': Number.POSITIVE_INFINITY,
  '.cargo/registry/cache': 2,
  '.cargo/git/db': Number.POSITIVE_INFINITY,
  '.cache/pip': Number.POSITIVE_INFINITY,
  '.m2/repository': Number.POSITIVE_INFINITY,
  '.m2/wrapper/dists': 2,
  '.rustup': 2,
  '.yarn/berry/cache': 1,
  '.nuget/packages': 2,
  '.gem': 4,
  '.local/share/gem': 4,
  '.local/share/uv': 2,
  '.local/share/virtualenvs': 1,
  '.cache/pypoetry/virtualenvs': 1,
  '.cache/node/corepack': 3,
  '.cache/ms-playwright': 1,
  '.cache/puppeteer': 2,
  '.cache/Cypress': 1,
  '.npm/_npx': 1,
  '.deno/bin': 1,
  '.cache/huggingface/hub': 1,
};

export const CREDENTIALS = words(`
  .ssh .gnupg .netrc .git-credentials .config/git/credentials .config/gh .config/glab-cli .aws .config/gcloud .azure .kube
  .oci .config/doctl .docker/config.json .terraform.d/credentials.tfrc.json .vault-token .pgpass .pypirc .password-store
`);

/** An agent whose settings match `when` reaches its model with the credentials in `folder`. */
export const PROVIDERS = [
  {
    when: /bedrock|anthropic_aws|awsAuthRefresh|awsCredentialExport|"apiKeyHelper"\s*:\s*"[^"]*aws/i,
    folder: '.aws',
    shared: ['.aws/sso/cache', '.aws/cli/cache', '.aws/login/cache'],
  },
  {
    when: /vertex|anthropic_google|gcpAuthRefresh|compute-default-credentials|"apiKeyHelper"\s*:\s*"[^"]*gcloud/i,
    folder: '.config/gcloud',
    shared: [],
  },
  { when: /foundry|azure|"apiKeyHelper"\s*:\s*"[^"]*\baz\b/i, folder: '.azure', shared: [] },
];

/** Each of these variables moves a path out of its usual place. Of two that apply, the first holds. */
const MOVED_BY: [variable: string, path: string, suffix?: string][] = [
  ['GOCACHE', '.cache/go-build'],
  ['GOMODCACHE', 'go/pkg/mod'],
  ['GOPATH', 'go'],
  ['CARGO_HOME', '.cargo'],
  ['CARGO_TARGET_DIR', '$CARGO_TARGET_DIR'],
  ['RUSTUP_HOME', '.rustup'],
  ['npm_config_cache', '.npm'],
  ['NPM_CONFIG_CACHE', '.npm'],
  ['PNPM_HOME', '.local/share/pnpm'],
  ['PIP_CACHE_DIR', '.cache/pip'],
  ['UV_CACHE_DIR', '.cache/uv'],
  ['GRADLE_USER_HOME', '.gradle'],
  ['GNUPGHOME', '.gnupg'],
  ['CLOUDSDK_CONFIG', '.config/gcloud'],
  ['AZURE_CONFIG_DIR', '.azure'],
  ['CLAUDE_CONFIG_DIR', '.claude'],
  ['CLAUDE_CONFIG_DIR', '.claude.json', '.claude.json'],
  ['CODEX_HOME', '.codex'],
  ['GEMINI_CLI_HOME', '.gemini', '.gemini'],
  ['XDG_CACHE_HOME', '.cache'],
  ['XDG_CONFIG_HOME', '.config'],
  ['XDG_DATA_HOME', '.local/share'],
  ['XDG_STATE_HOME', '.local/state'],
];

/** Says where the paths of the tables above are, for a process with this environment. */
export class HomePaths {
  readonly home = realPaths([homedir()])[0] ?? homedir();

  private readonly moves: [usual: string, moved: string][];

  constructor(private readonly env: Env) {
    this.moves = MOVED_BY.flatMap(([variable, usual, suffix = '']) => {
      // GOPATH is a list, and Go writes to its first entry.
      const [moved = ''] = (env[variable] ?? '').split(delimiter);
      return isAbsolute(moved) ? [[usual, join(this.settle(resolve(moved)), suffix)]] : [];
    });
  }

  locate(paths: readonly string[]): string[] {
    return paths.flatMap((path) => {
      const move = this.moves.find(([usual]) => isWithin(path, usual));
      if (move) return join(move[1], path.slice(move[0].length));
      return path.startsWith('$') ? [] : join(this.home, path);
    });
  }

  listProgramFolders(): string[] {
    return (this.env.PATH ?? '').split(delimiter).filter((path) => isAbsolute(path));
  }

  /** A private home has folders where the user's has links, so only the links that lead to it are resolved. */
  private settle(path: string): string {
    return isWithin(path, homedir()) ? this.home + path.slice(homedir().length) : (realPaths([path])[0] ?? path);
  }
}
