/** Apart from the schemas, so that `ctxd add` can name them without loading zod. */
export const KINDS = ['create', 'modify', 'fix', 'refactor', 'test', 'chore'] as const;
export type Kind = (typeof KINDS)[number];
