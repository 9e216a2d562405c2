import type { AgentCli } from '../core/agent.ts';
import type { Adapter } from './adapter.ts';
import { command } from './command.ts';

export const ADAPTERS: Partial<Record<AgentCli, Adapter>> = { command };
