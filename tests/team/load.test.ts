import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { autoCritic, autoCriticForAll } from '../../src/core/machine/auto-critic.ts';
import { agentOf } from '../../src/core/team.ts';
import { loadTeam } from '../../src/team/load.ts';
import { nearMisses } from '../../src/team/near-miss.ts';
import { TeamFile } from '../../src/team/schema.ts';
import { teamOf } from '../review/support.ts';
import { repo } from '../support/repo.ts';
import { CHECKOUT } from '../support/scratch.ts';

const CODEX = { autoCritic: { method: 'codex review --base <HEAD_BEFORE>' } };

test('a method that names `codex review` makes Codex the Critic, unless the agent names another CLI', () => {
  const critic = (agents: object[]) => agentOf(teamOf({ agents, dispatch: CODEX }), 'critic');
  expect(critic([{ name: 'critic', model: 'sonnet' }])).toMatchObject({ cli: 'codex', model: null });
  expect(critic([])).toMatchObject({ cli: 'codex' });
  expect(critic([{ name: 'critic', cli: 'codex', model: 'large' }])).toMatchObject({ cli: 'codex', model: 'large' });
  expect(critic([{ name: 'critic', cli: 'command', command: ['./own'] }])).toMatchObject({ cli: 'command' });
});

test.each([
  [{ dispatch: { autocritic: {} } }, '"dispatch.autocritic" is ignored. Did you mean "autoCritic"?'],
  [{ dispatch: { autoCritic: { enable: false } } }, '"dispatch.autoCritic.enable" is ignored. Did you mean "enabled"?'],
  [{ agents: [{ name: 'a', modle: 'x' }] }, '"agents[0].modle" is ignored. Did you mean "model"?'],
  [{ autoCritic: {} }, '"autoCritic" is ignored. Did you mean "dispatch.autoCritic"?'],
  [{ gates: {} }, '"gates" is ignored. Did you mean "verify.gates"?'],
])('%j gets a warning', (file, warning) => {
  expect(nearMisses(TeamFile, file)).toEqual([warning]);
});

test('names lose the spaces around them, and may hold no control character', () => {
  const team = teamOf({ agents: [{ name: 'worker ', model: ' sonnet ' }] });
  expect(agentOf(team, 'worker').model).toBe('sonnet');
  expect(() => teamOf({ agents: [{ name: 'worker\0' }] })).toThrow('without control characters');
});

test('the four reasons to skip a review come in their order', () => {
  const dispatch = { codeChangingAgents: ['worker', 'critic'] };
  const team = teamOf({ dispatch });
  const off = teamOf({ dispatch: { ...dispatch, autoCritic: { enabled: false } } });
  expect(autoCritic('critic', off, 'a', 'a')).toBe('disabled');
  expect(autoCritic('critic', team, 'a', 'a')).toBe('critic_self');
  expect(autoCritic('planner', team, 'a', 'a')).toBe('not_code_changing');
  expect(autoCritic('worker', team, 'a', 'a')).toBe('no_commit');
  expect(autoCritic('worker', team, 'a', 'b')).toBeNull();
  expect(autoCriticForAll(['worker', 'critic'], team, 'a', 'b')).toBe('critic_self');
  expect(autoCriticForAll(['planner', 'worker'], team, 'a', 'b')).toBeNull();
});

const EXAMPLE = join(CHECKOUT, '../shared/team-example.json');

test.skipIf(!existsSync(EXAMPLE))("another tool's team file loads without a warning", () => {
  const scratch = repo({ '.claude-team.json': readFileSync(EXAMPLE, 'utf8') });
  const { team, warnings } = loadTeam(scratch.root);
  expect(warnings).toEqual([]);
  expect(team.roles).toMatchObject({ worker: 'mason', critic: 'critic' });
  expect(agentOf(team, 'critic').cli).toBe('codex');
});
