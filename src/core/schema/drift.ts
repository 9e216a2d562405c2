import * as z from 'zod';

/** What the daemon last found in the target's instruction files. Each list of findings holds their keys. */
export const Drift = z.object({
  severity: z.enum(['low', 'medium', 'high']),
  issues: z.number(),
  /** The files that have issues. */
  files: z.array(z.string()),
  /** The findings that people have been told of. */
  told: z.array(z.string()),
  /** The findings that a fix was tried for. None is tried twice, so that a fix that was turned down stays away. */
  tried: z.array(z.string()),
  /** The one open fix. It is open while its branch exists and the target has any of the findings that it resolves. */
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
