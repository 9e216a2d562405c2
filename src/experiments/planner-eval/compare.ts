import * as z from 'zod';
import { UsageError } from '../../core/errors.ts';
import { readJsonFile } from '../../files/data.ts';
import type { EvalCase } from './cases.ts';
import type { CaseResult } from './evaluate.ts';
import { METRICS, type Metric } from './metrics.ts';

export interface Shift {
  name: string;
  metric: Metric;
  before: number;
  after: number;
}

export interface Comparison {
  worse: Shift[];
  better: Shift[];
  /** Cases on one side only, which cannot be compared. */
  added: string[];
  removed: string[];
}

const share = z.number().min(0).max(1);
/** The last two metrics are ctxd's own, so a snapshot from another evaluator lacks them. */
const SavedCase = z.object({
  name: z.string(),
  exactMatch: share,
  top1Match: share,
  coverage: share,
  mrr: share,
  ndcg: share.optional(),
  planCoverage: share.optional(),
});
type SavedCase = z.infer<typeof SavedCase>;

/** Less than this is the rounding of floating point. */
const NOISE = 1e-9;

/** A snapshot with no case in common could never show one to be worse, so it is refused. */
export function readSnapshot(path: string, cases: EvalCase[]): SavedCase[] {
  const saved = readJsonFile(path, z.object({ cases: z.array(SavedCase) })).cases;
  const names = new Set(cases.map(({ name }) => name));
  if (saved.some(({ name }) => names.has(name))) return saved;
  throw new UsageError(`${path} holds none of these cases. Make a snapshot of them with --save.`);
}

/** Case by case, since a mean lets one case's gain hide another's loss. */
export function compare(saved: SavedCase[], results: CaseResult[]): Comparison {
  const earlier = new Map(saved.map((each) => [each.name, each]));
  const current = new Set(results.map(({ name }) => name));
  const shifts = results.flatMap((result) =>
    METRICS.flatMap((metric) => {
      const before = earlier.get(result.name)?.[metric];
      return before === undefined ? [] : { name: result.name, metric, before, after: result[metric] };
    }),
  );
  return {
    worse: shifts.filter(({ before, after }) => after < before - NOISE),
    better: shifts.filter(({ before, after }) => after > before + NOISE),
    added: [...current].filter((name) => !earlier.has(name)),
    removed: [...earlier.keys()].filter((name) => !current.has(name)),
  };
}
