import * as z from 'zod';

/** The daemon last found this in the target's instruction files. Findings are listed by their keys. */
export const Drift = z.object({
  severity: z.enum(['low', 'medium', 'high']),
  issues: z.number(),
  files: z.array(z.string()),
  /** People have been told of these findings, and are not told twice. */
  told: z.array(z.string()),
  /** No finding gets a second try at a fix, so that one that was turned down stays away. */
  tried: z.array(z.string()),
  /**
   * One fix is open at a time, for as long as its branch exists and the target has any of the findings that it
   * resolves.
   */
  fix: z.object({ branch: z.string(), resolves: z.array(z.string()) }).nullable(),
  /** An agent is at work on what `commit`, the mechanical part of the next fix, has left. */
  errand: z.object({ id: z.string(), commit: z.string(), resolves: z.array(z.string()) }).nullable(),
});
export type Drift = z.infer<typeof Drift>;

/** A claim is a likely finding, as it is put to an agent. */
export const DriftClaim = z.object({
  fingerprint: z.string(),
  file: z.string(),
  line: z.number(),
  description: z.string(),
  evidence: z.string(),
});
export type DriftClaim = z.infer<typeof DriftClaim>;

export const DriftVerdict = z.object({ fingerprint: z.string(), real: z.boolean() });
export type DriftVerdict = z.infer<typeof DriftVerdict>;
