import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { billingNotes } from '../../src/agents/adapters.ts';
import { probeAgent } from '../../src/agents/probe.ts';
import { defaultClis } from '../../src/team/resolve.ts';
import pinned from '../agent-clis/package.json' with { type: 'json' };
import { hasCli, modelServer, realAgent } from '../support/agent-clis.ts';
import { writeFiles } from '../support/home.ts';
import { repo } from '../support/repo.ts';
import { agentOf } from './request.ts';

const probe = (scratch, agent) => probeAgent(agentOf(agent), scratch.env, scratch.root);

describe.each([
  ['claude', '@anthropic-ai/claude-code', true],
  ['codex', '@openai/codex', null],
  ['gemini', '@google/gemini-cli', true],
  ['opencode', 'opencode-ai', null],
])('the real %s', (cli, npmPackage, loggedIn) => {
  test.skipIf(!hasCli(cli))('has every flag that ctxd passes, and is asked without a request', async () => {
    const scratch = repo({});
    const server = await modelServer([{ say: 'Paid for.' }]);
    const version = pinned.dependencies[npmPackage];
    const found = await probe(scratch, realAgent(cli, scratch.home, server));
    expect(found).toEqual({ installed: true, version, loggedIn, missingFlags: [] });
    expect(server.requests).toEqual([]);
  });
});

test.skipIf(!hasCli('claude'))('Claude Code without a key is not logged in', async () => {
  const scratch = repo({});
  const agent = realAgent('claude', scratch.home, await modelServer([]));
  delete agent.env.ANTHROPIC_API_KEY;
  expect((await probe(scratch, agent)).loggedIn).toBe(false);
});

test('a flag that the help only mentions is missing', async () => {
  const help = ['-c, --config', '-m, --model', '--sandbox  Not with --json', '--skip-git-repo-check'].join('\\n  ');
  const scratch = repo({ codex: `#!/bin/sh\nprintf '9.0.1\\n  ${help}'\n[ "$1" != login ]` });
  expect(await probe(scratch, { cli: 'codex', command: ['./codex'], args: ['--own'] })).toEqual({
    installed: true,
    version: '9.0.1',
    loggedIn: false,
    missingFlags: ['--json', '--output-schema'],
  });
});

test('a CLI that cannot start has no version', async () => {
  const scratch = repo({ claude: '#!/no/interpreter\n' });
  const unknown = { installed: true, version: null, loggedIn: null, missingFlags: [], failure: expect.any(String) };
  expect(await probe(scratch, { cli: 'claude', command: ['./claude'] })).toEqual(unknown);
});

test('a command agent is found, but never run', async () => {
  const scratch = repo({ 'bin/agent': '#!/bin/sh\ntouch ran\n' });
  expect((await probe(scratch, { command: ['agent'], env: { PATH: 'bin' } })).installed).toBe(true);
  expect(scratch.has('ran')).toBe(false);
  expect((await probe(scratch, { command: ['./agent'] })).installed).toBe(false);
});

test('the billing note names the variable and not the key', () => {
  const env = { ANTHROPIC_API_KEY: 'secret' };
  const notes = billingNotes([agentOf({ cli: 'claude', name: 'a' }), agentOf({ cli: 'claude', name: 'b' })], env);
  expect(notes).toEqual([expect.stringContaining('ANTHROPIC_API_KEY is set, so agents "a", "b" are billed')]);
  expect(notes[0]).not.toContain('secret');
  expect(billingNotes([agentOf({ cli: 'claude', env: { ANTHROPIC_API_KEY: '' } })], env)).toEqual([]);
  expect(billingNotes([agentOf({ cli: 'codex' })], env)).toEqual([]);
});

test('Gemini CLI is the default Critic with a key, and not with a personal login', () => {
  const scratch = repo({});
  writeFiles(scratch.home, {
    'bin/claude': '#!/bin/sh\n',
    'bin/gemini': '#!/bin/sh\n',
    '.gemini/oauth_creds.json': '{}',
    '.gemini/settings.json': '{"security": {"auth": {"selectedType": "oauth-personal"}}}',
  });
  const env = { HOME: scratch.home, PATH: join(scratch.home, 'bin') };
  expect(defaultClis(env).critic).toBe('claude');
  expect(defaultClis({ ...env, GEMINI_API_KEY: 'dummy' }).critic).toBe('gemini');
});
