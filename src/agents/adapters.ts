import type { AgentCli } from '../core/agent.ts';
import type { Adapter } from './adapter.ts';
import { claude } from './claude.ts';
import { codex } from './codex.ts';
import { command } from './command.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';

export const ADAPTERS: Record<AgentCli, Adapter> = { claude, codex, gemini, opencode, command };
