import type { Objects, TreeEntry } from '../../git/objects.ts';
import { textOf } from '../../git/trees.ts';
import { isSharedHelper } from '../classify.ts';
import { type CheckedTree, mayHoldDoctests, runsDoctests, withDoctestsOf } from './doctests.ts';
import { inlineTests, withInlineTestsOf } from './inline-tests.ts';

/** Says whether an edit to tests is in a file of the product, so that only a part of that file counts as tests. */
export async function embedsTests(objects: Objects, path: string, entry: TreeEntry | null): Promise<boolean> {
  return mayHoldDoctests(path) && !(await isSharedHelper(path, () => textOf(objects, entry)));
}

/**
 * Gives a file of the product the inline tests and doctests of another version, and nothing else of it. Returns `product`
 * itself where they are the same.
 */
export async function withEmbeddedTestsOf(
  checked: CheckedTree,
  path: string,
  product: TreeEntry | null,
  version: TreeEntry | null,
): Promise<TreeEntry | null> {
  const { objects } = checked;
  if (!mayHoldDoctests(path)) return product;
  const [old, from] = [await textOf(objects, product), await textOf(objects, version)];
  const isInlineChanged =
    version !== null && path.endsWith('.rs') && (await inlineTests(old)) !== (await inlineTests(from));
  const inline = isInlineChanged ? await withInlineTestsOf(old, from) : old;
  const both = product ? await withDoctestsOf(path, inline, from) : inline;
  const text = both !== inline && (await runsDoctests(checked, path)) ? both : inline;
  const mode = (product ?? version)?.mode;
  return text === old || !mode ? product : { mode, id: await objects.writeBlob(text) };
}
