import type { State } from '../../core/machine/state.ts';
import type { Pin } from '../../core/schema/feature.ts';
import { listed } from '../../core/text.ts';
import { uncommittedFiles } from '../../git/reads.ts';
import type { Repository } from '../../git/repository.ts';
import { entryAt, textOf } from '../../git/trees.ts';
import { isTestCase } from '../classify.ts';
import { missingVerifierFiles, pathsNamedIn, verifierFilesNamedIn } from '../named-files.ts';
import { casesOnlyIn } from '../syntax/outline.ts';
import { findBuildOutput } from './build-output.ts';

interface Checkout {
  repo: Repository;
  state: State;
  root: string;
  tip: string;
}

/** These runners find their test files by themselves, so a command need not name any. */
const FINDS_ITS_TESTS =
  /\b((go|cargo|deno|npm|pnpm|yarn|bun)( run)? test|node --test|pytest|unittest|jest|vitest|mocha|mvnw?|gradlew?)\b/;

/** Warns where a command's pins are not what the person who gave it may think. */
export async function pinWarnings(checkout: Checkout, id: string, command: string, pins: Pin[]): Promise<string[]> {
  const warnings = [
    ...(await aboutNamedFiles(checkout, command, pins)),
    ...(pins.length === 0 && FINDS_ITS_TESTS.test(command) ? await aboutUncommittedTests(checkout, id) : []),
  ];
  for (const pin of pins) warnings.push(...(await aboutPin(checkout, pin)));
  return warnings.map((warning) => `${id}: ${warning}`);
}

async function aboutNamedFiles({ repo, root, tip }: Checkout, command: string, pins: Pin[]): Promise<string[]> {
  const present = new Set(pins.map(({ path }) => path));
  const unpinned = verifierFilesNamedIn(command).filter((path) => !present.has(path));
  if (unpinned.length === 0) return [];
  const output = await findBuildOutput(root, unpinned);
  const tree = await repo.objects.treeOf(tip);
  for (const path of pathsNamedIn(command)) if (await entryAt(repo.objects, tree, path)) present.add(path);
  const missing = missingVerifierFiles(command, (path) => present.has(path) || output.includes(path));
  return [
    output.length > 0 &&
      `git ignores ${listed(output)}, so it is not pinned, and the command or a static gate must build it. ` +
        'Give its source to --pin, or the file itself if it is not built.',
    missing.length > 0 &&
      `${listed(missing)} does not exist, so it is not pinned. If the Worker writes it, you will be asked to approve it. ` +
        'Without --verify, the Planner writes a test first.',
  ].filter((warning) => warning !== false);
}

async function aboutUncommittedTests({ state, root }: Checkout, id: string): Promise<string[]> {
  const changed = (await uncommittedFiles(root)).flatMap(({ path, isDeleted }) => (isDeleted ? [] : path));
  const pinned = new Set([...state.features.values()].flatMap(({ spec }) => spec.pins.map(({ path }) => path)));
  const tests = changed.filter((path) => (isTestCase(path) || /^tests\/[^/]+\.rs$/.test(path)) && !pinned.has(path));
  if (tests.length === 0) return [];
  return [
    `Nothing is pinned, so the checks will not see your uncommitted ${listed(tests, 3)}. ` +
      `If the verifier needs that, run \`ctxd edit ${id} --pin ${tests[0]}\`.`,
  ];
}

async function aboutPin({ repo, tip }: Checkout, { path, mode, blob, hidden }: Pin): Promise<string[]> {
  if (hidden && (await repo.objects.resolve(`${blob}^{blob}`))) {
    return [
      `git already holds ${path}, so an agent that searches the history can find it. Keep hidden files uncommitted.`,
    ];
  }
  const onTarget = isTestCase(path) ? await entryAt(repo.objects, await repo.objects.treeOf(tip), path) : null;
  if (!onTarget || onTarget.id === blob) return [];
  const lost = await casesOnlyIn(
    path,
    await textOf(repo.objects, onTarget),
    await textOf(repo.vault, { mode, id: blob }),
  );
  if (lost.length === 0) return [];
  return [
    `Your ${path} lacks cases that the target has (${listed(lost, 3)}), so this feature will remove them. To keep them, copy them in and pin it again with \`ctxd edit\`.`,
  ];
}
