import { AGENT_CLIS } from '../core/schema/agent.ts';
import type { Gates } from '../core/schema/outcome.ts';
import { findProgram } from '../process/run.ts';
import { detectEcosystems, type Ecosystem } from './ecosystems.ts';
import type { DefaultClis } from './resolve.ts';

interface DetectedTeam {
  agents: { name: string; cli: string }[];
  workspace: { setup: string | null; copy: string[]; cache: string[] };
  verify: { gates: Gates };
}

/** A team file for this machine and this repository. */
export function detectTeam(root: string): DetectedTeam {
  const found = detectEcosystems(root);
  const all = (key: keyof Ecosystem): string[] => [...new Set(found.flatMap((each) => each[key] ?? []))];
  return {
    agents: Object.entries(defaultClis()).map(([name, cli]) => ({ name, cli })),
    workspace: { setup: all('setup').join(' && ') || null, copy: [], cache: all('cache') },
    verify: { gates: { static: all('static'), integration: all('integration'), e2e: all('e2e') } },
  };
}

/** Another maker's model is likelier to see what the Worker's missed, so the Critic gets the second CLI found. */
export function defaultClis(): DefaultClis {
  const [first = 'claude', second = first] = AGENT_CLIS.filter((cli) => cli !== 'command' && findProgram(cli));
  return { planner: first, worker: first, critic: second };
}
