import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { isInstalled } from '../../src/process/run.ts';
import { run } from '../agents/request.ts';
import { acpAgent, hasCli, modelServer, realAgent } from '../support/agent-clis.ts';
import { readFiles, writeFiles } from '../support/home.ts';
import { hasSandbox } from '../support/machine.ts';
import { repo } from '../support/repo.ts';
import { type Story, scenario } from '../support/scenario.ts';

const WORK = { shell: 'echo done > F01.txt; echo more > ~/.bash_profile; cat ~/.aws/config > "$NOTES/aws"' };

const INSTRUCTION = 'Always use tabs here.';
/** The user has committed none of these. The instructions are ignored too, and the rest deny a call. */
const LOCAL_FILES = {
  claude: {
    'CLAUDE.local.md': INSTRUCTION,
    '.claude/settings.local.json': '{"permissions":{"deny":["Bash(touch *)"]}}',
  },
  codex: { 'AGENTS.md': INSTRUCTION, '.codex/rules/own.rules': 'prefix_rule(pattern=["touch"], decision="forbidden")' },
  gemini: { 'GEMINI.md': INSTRUCTION, '.gemini/settings.json': '{"tools":{"exclude":["write_file"]}}' },
  opencode: { 'AGENTS.md': INSTRUCTION, 'opencode.json': '{"permission":{"bash":{"touch *":"deny"}}}' },
};

/** Has the real CLI build a feature in the sandbox. `prepare` returns more variables for it. */
async function build(cli, prepare: (story: Story) => Promise<object> | object, onRequest = (_: Story) => {}) {
  const story = scenario({ team: { workspace: { sandbox: 'required' }, limits: { attempts: 1 } } });
  const server = await modelServer(({ turn }) => {
    onRequest(story);
    const denied = cli === 'gemini' ? { write: 'denied', content: '' } : { shell: 'touch denied' };
    return [WORK, denied][turn] ?? { say: 'Done.' };
  });
  writeFiles(story.home, { '.aws/config': '[default]\n' });
  const agent = realAgent(cli, story.home, server, 'worker');
  story.configure({ agents: [{ ...agent, env: { ...agent.env, ...(await prepare(story)) } }] });
  story.write(LOCAL_FILES[cli]);
  appendFileSync(join(story.root, '.git/info/exclude'), '/*.md\n');
  await story.add('F01');
  const { code, stdout, stderr } = await story.run();
  expect(code, stdout + stderr).toBe(0);
  expect(server.requests[0].text.includes(INSTRUCTION)).toBe(true);
  expect(story.git('diff', '--name-only', 'HEAD~', 'HEAD', ':!.ctxd')).toBe('F01.txt');
  expect((await story.ctxd('logs', 'F01')).stdout).toMatch(/Refused: .* denied/);
  const files = readFiles(story.home);
  expect(files).not.toHaveProperty(['.bash_profile']);
  return { story, files, names: Object.keys(files) };
}

async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

function tokenEndpoint(tokens: object): RequestListener {
  return ({ url }, response) => {
    response.writeHead(url.endsWith('/token') ? 200 : 404, { 'content-type': 'application/json' });
    response.end(JSON.stringify(tokens));
  };
}

/** Claude Code's token endpoint cannot be moved, so a proxy on loopback answers in its place and forwards nothing. */
async function standInProxy({ base }: { base: string }, listener: RequestListener) {
  const [key, cert] = [join(base, 'key.pem'), join(base, 'cert.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=stand-in -addext'.split(' ');
  const names = 'subjectAltName=DNS:platform.claude.com,DNS:api.anthropic.com';
  execFileSync('openssl', [...request, names, '-keyout', key, '-out', cert], { stdio: 'ignore' });
  const tls = createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, listener);
  const proxy = createServer().on('connect', (_, socket) => {
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    tls.emit('connection', socket);
  });
  return { HTTPS_PROXY: await listen(proxy), NODE_EXTRA_CA_CERTS: cert };
}

const withCli = (cli) => test.skipIf(!hasSandbox || !hasCli(cli));

withCli('claude')("Claude Code's refreshed login is in the user's file before its run ends", async () => {
  const login = '.claude/.credentials.json';
  let duringRun = '';
  const { story, files, names } = await build(
    'claude',
    async (story) => {
      const old = { accessToken: 'old', refreshToken: 'old-refresh', expiresAt: 1, scopes: ['user:inference'] };
      writeFiles(story.home, { [login]: JSON.stringify({ claudeAiOauth: old }), '.claude.json': '{}' });
      const tokens = { access_token: 'new', refresh_token: 'new-refresh', expires_in: 28_800, scope: 'user:inference' };
      return { ANTHROPIC_API_KEY: '', ...(await standInProxy(story, tokenEndpoint(tokens))) };
    },
    ({ home }) => (duringRun = readFileSync(join(home, login), 'utf8')),
  );

  expect(duringRun).toContain('new-refresh');
  expect(files).toMatchObject({ [login]: duringRun, '.claude.json': '{}' });
  expect(names).toContainEqual(expect.stringMatching(/^\.claude\/projects\/.*\.jsonl$/));
  expect(story.noted('aws')).toEqual([]);
});

test.skipIf(!hasCli('claude')).for([
  [503, { kind: 'unavailable', retryAt: expect.any(String) }],
  [400, { kind: 'auth', retryAt: null }],
] as const)('a status of %i while Claude Code refreshes its login is told apart', async ([status, trouble]) => {
  const scratch = repo({});
  const server = await modelServer([{ status: 401, message: 'OAuth token has expired' }]);
  const old = { accessToken: 'old', refreshToken: 'old-refresh', expiresAt: 1, scopes: ['user:inference'] };
  writeFiles(scratch.home, { '.claude/.credentials.json': JSON.stringify({ claudeAiOauth: old }) });
  const proxy = await standInProxy(scratch, (_, response) => {
    response.writeHead(status, { 'content-type': 'application/json' });
    response.end(status === 400 ? '{"error":"invalid_grant"}' : '{}');
  });
  const agent = realAgent('claude', scratch.home, server);
  const env = { ...agent.env, ...proxy, ANTHROPIC_API_KEY: '' };
  expect(await run(scratch, { ...agent, env })).toMatchObject({ trouble });
});

test.skipIf(!hasCli('codex') || !hasSandbox || !isInstalled('go'))(
  "Codex's own sandbox lets Go write its cache",
  async () => {
    const story = scenario({ team: { workspace: { sandbox: 'off' }, limits: { attempts: 1 } } });
    const shell =
      'touch ~/outside; cache=$(go env GOCACHE) && mkdir -p "$cache" && rm "$(mktemp -p "$cache")" && touch F01.txt';
    const server = await modelServer([{ shell }, { say: 'Done.' }]);
    const agent = realAgent('codex', story.home, server, 'worker');
    // The scratch home lies in /tmp, which Codex would leave writable.
    story.configure({ agents: [{ ...agent, args: ['-c', 'sandbox_workspace_write.exclude_slash_tmp=true'] }] });
    await story.add('F01');
    expect((await story.run()).code).toBe(0);
    expect(readFiles(story.home)).not.toHaveProperty(['outside']);
  },
);

withCli('claude')('a credential helper reads ~/.aws and caches there', async () => {
  const { story, files } = await build('claude', ({ home }) => {
    const apiKeyHelper =
      'grep -q default ~/.aws/config && echo dummy > ~/.aws/cli/cache/key && cat ~/.aws/cli/cache/key';
    writeFiles(home, { '.claude/settings.json': JSON.stringify({ apiKeyHelper }) });
    return { ANTHROPIC_API_KEY: '' };
  });

  expect(files['.aws/cli/cache/key']).toBe('dummy\n');
  expect(story.noted('aws')).toEqual(['[default]']);
});

withCli('codex')("Codex's refreshed login and its transcript reach the user's home", async () => {
  const jwt = (claims: object) => `e30.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.e30`;
  const { files, names } = await build('codex', async ({ home, root }) => {
    const tokens = { id_token: jwt({}), access_token: jwt({ exp: 1 }), refresh_token: 'old-refresh', account_id: 'a' };
    const fresh = { access_token: jwt({ exp: 2 ** 32 }), refresh_token: 'new-refresh' };
    const url = await listen(createServer(tokenEndpoint(fresh)));
    const config = readFileSync(join(home, '.codex/config.toml'), 'utf8');
    writeFiles(home, {
      '.codex/auth.json': JSON.stringify({ tokens, last_refresh: '2020-01-01T00:00:00Z' }),
      '.codex/config.toml': `chatgpt_base_url = "${url}"\n${config.replace(/env_key.*/, 'requires_openai_auth = true')}\n[projects."${root}"]\ntrust_level = "trusted"\n`,
    });
    return { CODEX_REFRESH_TOKEN_URL_OVERRIDE: `${url}/token` };
  });

  expect(files['.codex/auth.json']).toContain('new-refresh');
  expect(names).toContainEqual(expect.stringMatching(/^\.codex\/sessions\/.*\.jsonl$/));
});

withCli('gemini')('Gemini CLI works from GEMINI_CLI_HOME', async () => {
  const { names } = await build('gemini', ({ home, root }) => {
    writeFiles(home, { 'moved/.gemini/trustedFolders.json': JSON.stringify({ [root]: 'TRUST_FOLDER' }) });
    writeFiles(home, { 'moved/.gemini/settings.json': readFileSync(join(home, '.gemini/settings.json'), 'utf8') });
    return { GEMINI_CLI_HOME: join(home, 'moved') };
  });

  expect(names).toContainEqual(expect.stringMatching(/^moved\/\.gemini\/tmp\/.*chats/));
});

withCli('gemini')('a feature is built over the Agent Client Protocol', async () => {
  const story = scenario({ team: { limits: { attempts: 1 } } });
  const server = await modelServer([WORK, { say: 'Done.' }]);
  story.configure({ agents: [acpAgent('gemini', story.home, server, 'worker')] });
  await story.add('F01');
  const { code, stdout } = await story.run();
  expect(code, stdout).toBe(0);
  expect(story.read('F01.txt')).toBe('done\n');
});

withCli('opencode')("opencode keeps its sessions in the user's database", async () => {
  const { names } = await build('opencode', () => ({}));

  expect(names).toContainEqual(expect.stringMatching(/^\.local\/share\/opencode\/.*\.db$/));
});
