import { isObject } from '../core/json.ts';
import type { Env } from '../process/run.ts';
import { type Adapter, type Call, type Launch, option } from './adapter.ts';
import { readCheckoutSettings } from './claude-settings.ts';
import { listen } from './claude-stream.ts';
import { inHome, readSettings } from './settings.ts';

const ACCESS = {
  // Skipping permissions altogether is refused to root. What a Worker did in a worktree of its own would be lost.
  write: ['--permission-mode', 'acceptEdits', '--disallowedTools', 'EnterWorktree', '--allowedTools', 'Bash'],
  // Without the last two flags, the repository's hooks and MCP servers would run.
  read: [
    '--permission-mode',
    'dontAsk',
    '--tools',
    'Read,Grep,Glob',
    '--setting-sources',
    'user',
    '--strict-mcp-config',
  ],
};

/** A budget of 0 is refused as bad usage. */
const SMALLEST_BUDGET_USD = 0.0001;
/** Tests must be able to listen on loopback. */
const OWN_SANDBOX = {
  sandbox: { enabled: true, autoAllowBashIfSandboxed: true, network: { allowLocalBinding: true } },
};
const ENV = {
  // Every job has the same folder, so what a Worker remembered would instruct the Critic and later features.
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
  // An `@path` in a diff or a task would have that file attached.
  CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1',
};
const BILLED_VARIABLE = /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY))$/;

export const claude: Adapter = {
  launch,
  listen,
  // After SIGTERM it prints no result, and so no cost.
  stopSignal: 'SIGINT',
  reportsCost: true,
  home: {
    copied: ['.claude', '.claude.json'],
    scratch: [
      '.local/state/claude',
      ...'backups debug file-history history.jsonl ide paste-cache plans session-env sessions shell-snapshots tasks todos'
        .split(' ')
        .map((name) => `.claude/${name}`),
    ],
    logins: ['.claude/.credentials.json'],
    transcripts: ['.claude/projects'],
    shared: [],
    settings: ['.claude/settings.json', '.claude/settings.local.json'],
  },
  product: {
    npmPackage: '@anthropic-ai/claude-code',
    howToLogIn: 'run `claude auth login`',
    helpArgs: ['--help'],
    // A version without the command would take these words for a prompt, and be paid to answer it.
    isLoggedIn: async ({ help, succeeds }) => (/^ +auth\b/m.test(help) ? succeeds(['auth', 'status']) : null),
    billedKey: (env) => ['ANTHROPIC_AUTH_TOKEN', 'ANTHROPIC_API_KEY'].find((name) => env[name]) ?? null,
    isOnSubscription: (_agent, env) => isOnSubscription(env),
  },
};

/** A Mac keeps the login in its keychain, so the account is read from the file that every system has. */
function isOnSubscription(env: Env): boolean {
  const settings = readSettings(env.CLAUDE_CONFIG_DIR ?? inHome(env, '.claude'), 'settings.json');
  const variables = Object.entries({ ...env, ...(isObject(settings.env) ? settings.env : {}) });
  if (settings.apiKeyHelper || variables.some(([name, value]) => value && BILLED_VARIABLE.test(name))) return false;
  if (env.CLAUDE_CODE_OAUTH_TOKEN) return true;
  const { oauthAccount, primaryApiKey } = readSettings(env.CLAUDE_CONFIG_DIR ?? inHome(env), '.claude.json');
  return !primaryApiKey && isObject(oauthAccount) && /subscription/.test(String(oauthAccount.billingType));
}

function launch(call: Call): Launch {
  const { agent, access, schema, maxUsd, ownSandbox, file } = call;
  const { settings, mcpServers } = readCheckoutSettings(call);
  // Settings and servers go into files, since they can hold keys and any user can read a command line.
  const servers = Object.keys(mcpServers).length > 0 ? file('mcp.json', JSON.stringify({ mcpServers })) : null;
  const args = [
    ...['--print', '--output-format', 'stream-json', '--verbose'],
    ...ACCESS[access],
    ...option('--mcp-config', servers),
    ...option('--settings', file('settings.json', JSON.stringify({ ...settings, ...(ownSandbox && OWN_SANDBOX) }))),
    ...option('--model', agent.model),
    ...option('--json-schema', schema && JSON.stringify(schema)),
    ...option('--max-budget-usd', maxUsd === null ? null : Math.max(maxUsd, SMALLEST_BUDGET_USD)),
  ];
  return { args: [...args, ...agent.args], env: ENV };
}
