import type { Gates } from '../core/schema/outcome.ts';
import type { Team } from '../core/team.ts';
import type { Objects } from '../git/objects.ts';
import type { Detected } from './detect/detect.ts';

/** Fills in the keys that the team file leaves out, from the tree that is being checked. */
export async function teamAt(team: Team, objects: Objects, commitOrTree: string): Promise<Team> {
  if (team.absent.length === 0) return team;
  const { detectInTree } = await import('./detect/tree.ts');
  return withDetected(team, await detectInTree(objects, commitOrTree));
}

export function withDetected(team: Team, detected: Detected): Team {
  const { workspace, verify, absent } = team;
  const setup = absent.includes('setup') ? detected.setup.join(' && ') || null : workspace.setup;
  const cache = absent.includes('cache') ? detected.cache : workspace.cache;
  const gates = mapStages((stage) => (absent.includes(stage) ? detected : verify).gates[stage]);
  return { ...team, workspace: { ...workspace, setup, cache }, verify: { ...verify, gates } };
}

/** Gives the target's gates with those that this tree brings. A tree can add a gate, and never drop one. */
export async function gatesWith(
  onTarget: Team,
  objects: Objects,
  tree: string,
): Promise<{ gates: Gates; newGates: string[] }> {
  const old = onTarget.verify.gates;
  const own = (await teamAt(onTarget, objects, tree)).verify.gates;
  const known = Object.values(old).flat();
  const added = mapStages((stage) => own[stage].filter((command) => !known.includes(command)));
  // A new build step comes where the tree's own order has it, before the gates that may need it.
  const gates = mapStages((stage) =>
    added[stage].length > 0 ? [...new Set([...own[stage], ...old[stage]])] : old[stage],
  );
  return { gates, newGates: Object.values(added).flat() };
}

function mapStages(list: (stage: keyof Gates) => string[]): Gates {
  return { static: list('static'), integration: list('integration'), e2e: list('e2e') };
}
