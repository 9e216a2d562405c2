import { groupBy } from '../../core/lists.ts';
import { isOutput, isProgram } from '../rules/paths/shape.ts';
import { type Checkout, isExample, isForeign, nameOf, parentOf } from './checkout.ts';
import type { Manifest } from './manifests.ts';

/** A module is a folder of a `src/`, or a package beside others. A package also has the name in its manifest. */
export interface Module {
  path: string;
  name?: string;
}

/** Returns the modules of the project, in groups that share a parent folder. */
export function findModules(checkout: Checkout, manifests: Manifest[]): Module[][] {
  const modules = new Map<string, Module>();
  for (const file of checkout.matching(/(?:^|\/)src\/[^/]+\//).filter(isProgram)) {
    const path = /^(?:.*?\/)??src\/[^/]+/.exec(file)?.[0] ?? '';
    modules.set(path, { path });
  }
  for (const { file, name } of manifests) {
    if (name !== '' && file.includes('/')) modules.set(parentOf(file), { path: parentOf(file), name });
  }
  const own = [...modules.values()].filter(
    ({ path }) => !/^[._]/.test(nameOf(path)) && !isForeign(`${path}/`) && !isExample(path) && !isOutput(path),
  );
  return [...groupBy(own, ({ path }) => parentOf(path)).values()];
}
