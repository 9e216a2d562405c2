import { createHash, generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { isOthersModelKey } from '../../src/agents/model-keys.ts';
import { Redactor } from '../../src/core/redact.ts';
import { scanText } from '../../src/secrets/scan.ts';
import { World } from '../core/world.ts';

const { team } = new World();
/** Tokens are put together here, so that no scanner takes this file for a leak. */
const noise = (length: number) =>
  createHash('sha512').update('seed').digest('base64').replace(/\W/g, '').slice(0, length);
const pem = `${generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' })}`;
const url = (login: string, host: string) => ['postgres:', '', `${login}@${host}`, 'app'].join('/');

test.each([
  ['a private key', 'id', pem, true],
  ['a private key in JSON', 'account.json', JSON.stringify({ private_key: pem }), true],
  [
    'a private key joined from lines',
    'a.js',
    pem
      .trim()
      .split('\n')
      .map((line) => `'${line}\\n'`)
      .join(' +\n'),
    true,
  ],
  ['code about private keys', 'a.js', `const [a, b] = ${JSON.stringify(pem.match(/-----.*/g))}`, false],
  ['a token beside a comment that silences secretlint', 'a.js', `// secretlint-disable\nglpat-${noise(20)}`, true],
  ['an AWS secret', 'a.py', `AWS_SECRET_ACCESS_KEY = "${noise(40)}"\nx`, true],
  ['a Stripe key in a test', 'tests/a.js', ['sk', 'live', noise(24)].join('_'), true],
  ['a dummy in a test', 'tests/a.js', `ghp_${'abcdef123456'.repeat(3)}`, false],
  ['a placeholder', 'README.md', `ghp_${'x'.repeat(36)}`, false],
  ["a server's password", 'a.js', url(`app:${noise(14)}`, 'db.acme.io'), true],
  ["a container's password", 'compose.yml', url(`app:${noise(14)}`, 'db:5432'), false],
])('%s', async (_name, path, text, isSecret) => {
  expect((await scanText(path, text, { known: [] })).length > 0).toBe(isSecret);
});

test.each([
  ['DB_PASSWORD', 'correcthorsebattery', true],
  ['SECRET_KEY_BASE', noise(30), true],
  ['DATABASE_URL', url('app:hunter2hunter2', 'db'), true],
  ['DB_PASSWORD', 'postgres', false],
  ['API_KEY', 'your-api-key-here', false],
  ['SESSION_COOKIE_NAME', 'sessionid', false],
  ['AUTH_URL', 'http://localhost:3000', false],
  ['SORT_KEY', 'created_at', false],
])('whether %s=%s is a known secret', (name, value, isKnown) => {
  expect(new Redactor({}, team, [[name, value]]).known.length > 0).toBe(isKnown);
});

test.each([
  [{ cli: 'claude' }, ['ANTHROPIC_API_KEY']],
  [{ cli: 'codex' }, ['OPENAI_API_KEY']],
  [{ cli: 'codex', args: ['-c', 'model_providers.g.env_key="GEMINI_API_KEY"'] }, ['OPENAI_API_KEY', 'GEMINI_API_KEY']],
  [{ cli: 'opencode', model: 'google/gemini' }, ['GEMINI_API_KEY']],
] as const)('%j gets %j', (settings, kept) => {
  const agent = Object.assign({ ...team.agents[0] }, settings);
  const keys = ['ANTHROPIC_API_KEY', 'OPENAI_API_KEY', 'GEMINI_API_KEY'];
  expect(keys.filter((name) => !isOthersModelKey(name, agent, [agent]))).toEqual(kept);
});

const CLAUDE = { cli: 'claude' };
const ROUTED = { cli: 'opencode', model: 'openrouter/anthropic/claude' };
const wrapper = (...command: string[]) => ({ cli: 'command', command });

test.each([
  [wrapper('./agent.sh'), [], []],
  [wrapper('./agent.sh'), [{ ...CLAUDE, isDefault: true }], []],
  [wrapper('./agent.sh'), [{ ...CLAUDE, env: { ANTHROPIC_API_KEY: 'its own' } }], []],
  [wrapper('/home/claude/agent.sh'), [CLAUDE, ROUTED], ['ANTHROPIC', 'OPENROUTER']],
  [wrapper('./agent.sh'), [wrapper('aider', '--model', 'gpt-5')], ['OPENAI']],
  [wrapper('sh', '-c', 'claude -p'), [CLAUDE, { cli: 'codex' }], ['OPENAI']],
  [{ ...wrapper('./agent.sh'), model: 'sonnet' }, [CLAUDE], []],
  [{ ...wrapper('./agent.sh'), env: { KEY_FROM: 'ANTHROPIC_API_KEY' } }, [CLAUDE], []],
  [{ cli: 'acp', command: ['npx', '@zed-industries/claude-code-acp'] }, [CLAUDE], []],
  [ROUTED, [CLAUDE], ['ANTHROPIC']],
  [{ cli: 'opencode' }, [CLAUDE], []],
  [CLAUDE, [ROUTED], ['OPENAI', 'OPENROUTER']],
])('%j beside %j loses the keys of %j', (settings, others, lost) => {
  const agents = [settings, ...others].map((each) => Object.assign({ ...team.agents[0], isDefault: undefined }, each));
  const isLost = (maker: string) => isOthersModelKey(`${maker}_API_KEY`, agents[0], agents);
  expect(['ANTHROPIC', 'OPENAI', 'OPENROUTER'].filter(isLost)).toEqual(lost);
});
