export const MB = 1024 * 1024;

/** Past these, ctxd refuses the input or caps the log. docs/failures.md lists them for users. */
export const LIMITS = {
  behaviorBytes: MB,
  commandBytes: 64 * 1024,
  inputFileBytes: 32 * MB,
  nesting: 64,
  features: 20_000,
  pins: 2_000,
  checkOutputBytes: 16 * MB,
  reviewBytes: 64 * MB,
  logBytes: 8 * MB,
  reportBytes: 64 * MB,
  artifactBytes: 16 * MB,
  artifacts: 200,
} as const;

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
/** This suits only ages and intervals, since a day of the calendar may be an hour longer or shorter. */
export const DAY_MS = 24 * HOUR_MS;

/** Each part of what a prompt remembers gets at most this many characters, which is about 10,000 tokens in all. */
export const MEMORY_CHARACTERS = {
  notes: 6000,
  requirement: 14_000,
  brief: 5000,
  questions: 4000,
  landed: 6000,
} as const;
