import type { LeftOut } from '../core/schema/outcome.ts';
import { MODE, type Objects, type TreeEntry } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import type { Change } from '../git/trees.ts';
import { readMarks } from './attributes.ts';
import { hasGeneratedName, isSource, reasonByName } from './names.ts';

interface Exclusion {
  reason: LeftOut['reason'];
  /** Only its name or its bytes speak for it, and the change's author may have chosen those. */
  doubtful: boolean;
}

interface Evidence {
  /** Only the tree before the change is trusted, since the change's author had no hand in it. */
  trusted: string;
  /** There is no author to distrust, so a file's own header counts. */
  isAudit: boolean;
  featureFile: string | null;
}

/** git itself looks this far for a NUL. */
const HEAD_BYTES = 8000;
const HEADER_LINES = 5;
const COMMENT = /^\s*(\/\/|\/?\*|#|<!--|--|;|%|"""|''')/;
const SAYS_GENERATED =
  /@generated\b|\b(auto-?)?generated\b.*\bdo not (edit|modify)\b|\bdo not (edit|modify)\b.*\bgenerated\b/i;

/** The Critic is told of an excluded file, but is not shown it. */
export async function findExclusions(
  repo: Repository,
  changes: Change[],
  evidence: Evidence,
): Promise<Map<string, Exclusion>> {
  const marks = await readMarks(repo, evidence.trusted, changes);
  const exclusions = new Map<string, Exclusion>();
  for (const change of changes) {
    const mark = marks.get(change.path);
    const exclusion =
      mark === 'generated' || mark === 'vendored'
        ? { reason: mark, doubtful: false }
        : await findExclusion(repo.objects, change, { ...evidence, handWritten: mark === 'hand-written' });
    if (exclusion) exclusions.set(change.path, exclusion);
  }
  return exclusions;
}

async function findExclusion(
  objects: Objects,
  { path, before, after }: Change,
  { isAudit, featureFile, handWritten }: Evidence & { handWritten: boolean },
): Promise<Exclusion | null> {
  // A link's target and a submodule's commit are one line each, and may lead anywhere.
  if (after?.mode === MODE.link || after?.mode === MODE.submodule) return null;
  const named = path === featureFile ? 'generated' : reasonByName(path);
  if (named && !handWritten) return { reason: named, doubtful: true };

  const head = await readHead(objects, after ?? before);
  // A NUL in a comment does not stop a program from running.
  if (head.includes('\0') && !isProgram(path, head)) return { reason: 'binary', doubtful: true };
  if (handWritten || (!isAudit && !before)) return null;
  const generated =
    hasGeneratedName(path) || (saysGenerated(head) && (isAudit || saysGenerated(await readHead(objects, before))));
  return generated ? { reason: 'generated', doubtful: false } : null;
}

async function readHead(objects: Objects, entry: TreeEntry | null): Promise<string> {
  if (!entry || entry.mode === MODE.submodule) return '';
  return (await objects.read(entry.id)).toString('latin1', 0, HEAD_BYTES);
}

function isProgram(path: string, head: string): boolean {
  return isSource(path) || head.startsWith('#!');
}

function saysGenerated(head: string): boolean {
  return head.split('\n', HEADER_LINES).some((line) => COMMENT.test(line) && SAYS_GENERATED.test(line));
}
