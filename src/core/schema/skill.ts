import * as z from 'zod';

/** Design, code, and tests or release. A change that an agent made is reviewed as `midstream`. */
export const REVIEW_PHASES = ['upstream', 'midstream', 'downstream'] as const;
export const ReviewPhase = z.enum(REVIEW_PHASES);
export type ReviewPhase = z.infer<typeof ReviewPhase>;

/** The card decides whether a review skill applies, and where it goes in the order. An empty list sets no condition. */
export const SkillCard = z.object({
  id: z.string(),
  name: z.string(),
  description: z.string(),
  phase: z.array(z.string()),
  applyTo: z.array(z.string()),
  inputContext: z.array(z.string()),
  modelHint: z.string(),
});
export type SkillCard = z.infer<typeof SkillCard>;

/** A skill gives the Critic one thing to look for. */
export const Skill = SkillCard.extend({ instructions: z.string() });
export type Skill = z.infer<typeof Skill>;

/** Skills are chosen by these facts about a review. */
export const ReviewContext = z.object({
  phase: z.string(),
  changedFiles: z.array(z.string()),
  availableContexts: z.array(z.string()),
});
export type ReviewContext = z.infer<typeof ReviewContext>;

/** The Planner sees only this when it orders skills. */
export const SkillQuestion = z.object({ occasion: ReviewContext, skills: z.array(SkillCard) });
export type SkillQuestion = z.infer<typeof SkillQuestion>;

/** The ids are in the Planner's order. With an `error` there are none, and the fixed order applies. */
export const SkillPlan = z.object({ ids: z.array(z.string()), error: z.string().nullable() });
export type SkillPlan = z.infer<typeof SkillPlan>;
