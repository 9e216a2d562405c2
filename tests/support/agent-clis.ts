import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify as toToml } from 'smol-toml';
import { CHECKOUT } from './scratch.ts';

export { eachRun, type ModelRequest, modelServer } from './model-server.ts';

const REAL_CLIS = ['claude', 'codex', 'gemini', 'opencode'] as const;
type RealCli = (typeof REAL_CLIS)[number];

const programOf = (cli: RealCli) => join(CHECKOUT, 'tests/agent-clis/node_modules/.bin', cli);

/** For `test.skipIf`. `npm ci --prefix tests/agent-clis` installs them; those on the machine's PATH are never used. */
export function hasCli(cli: RealCli) {
  return existsSync(programOf(cli));
}

/** Points a real CLI at a model server, from a scratch HOME. Returns its entry for `agents` in the team file. */
export function realAgent(cli: RealCli, home: string, server: { url: string }, name: string = cli) {
  const { env, files = {}, ...model } = SETUPS[cli](server.url, home);
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), content);
  }
  // Whatever else a CLI would fetch ends at the model server, which refuses it.
  const offline = { HTTPS_PROXY: server.url, NO_PROXY: '127.0.0.1', npm_config_registry: server.url };
  return { name, cli, ...model, command: [programOf(cli)], env: { ...offline, ...env } };
}

/** Returns the entry for a real CLI that is driven over the Agent Client Protocol. */
export function acpAgent(cli: 'gemini' | 'opencode', home: string, server: { url: string }, name: string = cli) {
  const agent = { ...realAgent(cli, home, server, name), cli: 'acp' };
  if (cli === 'opencode') return { ...agent, args: ['acp'] };
  return { ...agent, model: null, args: ['--acp', '--skip-trust', '--model', agent.model] };
}

const SETUPS = {
  claude: (url: string) => ({
    model: 'sonnet',
    env: {
      ANTHROPIC_BASE_URL: url,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      DISABLE_AUTOUPDATER: '1',
    },
  }),
  codex: (url: string, home: string) => ({
    // With bubblewrap 0.8, its sandbox needs a helper in HOME, and it makes none where HOME is below TMPDIR.
    env: { SCRIPTED_API_KEY: 'dummy', TMPDIR: join(home, '.codex/scratch') },
    files: {
      '.codex/scratch/.keep': '',
      '.codex/config.toml': toToml({
        model_provider: 'scripted',
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        features: { plugins: false, apps: false, api_key_model_discovery: false },
        model_providers: {
          scripted: { name: 'scripted', base_url: `${url}/v1`, wire_api: 'responses', env_key: 'SCRIPTED_API_KEY' },
        },
      }),
    },
  }),
  gemini: (url: string) => ({
    model: 'gemini-2.5-pro',
    env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: 'dummy' },
    files: {
      '.gemini/settings.json': JSON.stringify({
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    },
  }),
  opencode: (url: string) => ({
    model: 'scripted/model',
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        // Over ACP, the request for a title would use up a step of the script.
        agent: { title: { disable: true } },
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'dummy' },
            models: { model: { cost: { input: 1, output: 5 } } },
          },
        },
      }),
    },
  }),
};
