import * as z from 'zod';
import { AGENT_CLIS } from '../core/schema/agent.ts';
import { DEFAULT_DAY_USD } from '../core/team.ts';

/** People type `"Claude"` and `"p1"`. */
export function choice<const Values extends readonly [string, ...string[]]>(values: Values) {
  const spelled = (value: string): string => values.find((each) => each.toLowerCase() === value.toLowerCase()) ?? value;
  return z.preprocess((value) => (typeof value === 'string' ? spelled(value.trim()) : value), z.enum(values));
}

const text = z.string().min(1);
/** A name goes into arguments, variables and messages, and a space around it is a slip. */
const name = z
  .string()
  .trim()
  .min(1)
  .refine((value) => !/\p{Cc}/u.test(value), { error: 'expected a name without control characters' });
const texts = z.array(text).default([]);
const seconds = z.number().positive();
const dollars = z.number().nonnegative().nullable();
/** Matches a path that is absolute, has a `..`, or is the top itself or git's own folder. */
const NOT_INSIDE = /^\/|(^|\/)\.\.(\/|$)|^(\.\/?)+$|^\.git(\/|$)/;
export const insidePath = text.refine((path) => !NOT_INSIDE.test(path), {
  error: 'expected a path inside the repository',
});

/** Such a key is detected where it is absent, and `null` means none. */
function detected<Value extends z.ZodType>(value: Value): z.ZodOptional<z.ZodNullable<Value>> {
  return value.nullable().optional().meta({ 'x-detected': true });
}

const Agent = z.object({
  name: name.describe('What commands and `roles` call it.'),
  cli: choice(AGENT_CLIS).default('claude').describe('The program that runs it.'),
  model: name.nullable().default(null).describe("Passed to the CLI. Without it, the CLI's own default."),
  description: z.string().nullable().default(null).describe('Goes into its prompt.'),
  command: z
    .array(z.string())
    .min(1)
    .nullable()
    .default(null)
    .describe(
      'The program and its arguments. Required for `acp` and `command`; for other CLIs it replaces the program.',
    ),
  args: z.array(z.string()).default([]).describe("More arguments for the CLI, after ctxd's own."),
  env: z.record(z.string(), z.string()).default({}).describe('More variables for this agent alone.'),
  fallback: name.nullable().default(null).describe('The agent that takes over at a usage limit.'),
  escalate: name
    .nullable()
    .default(null)
    .describe("The agent that takes a feature's attempts after this one's first failure."),
});

const AutoCritic = z.object({
  enabled: z.boolean().default(true).describe('Whether code changes are reviewed without asking.'),
  trigger: choice(['commitDetected'])
    .default('commitDetected')
    .describe('A review follows a job that changed something.'),
  blockOn: z
    .array(choice(['P0', 'P1', 'P2', 'P3']))
    .default(['P0', 'P1'])
    .describe('The findings that send a change back.'),
  maxRounds: z.int().positive().default(2).describe('Reviews that may reject a feature before it is blocked.'),
  method: z
    .string()
    .optional()
    .describe('If it names `codex review`, Codex replaces a `claude` or default Critic. It is never run as a command.'),
  requireSessionId: z.boolean().default(false).describe('A review without a session id does not count.'),
  skillFolders: z.array(insidePath).default([]).describe('More folders of review skills, besides `.ctxd/skills`.'),
  orderSkills: z
    .boolean()
    .default(false)
    .describe('Whether the Planner orders the skills for each review. It costs one more model call.'),
  partBytes: z.int().min(4000).default(160_000).describe('The most diff in one prompt. More is reviewed in parts.'),
});

const Service = z.object({
  start: text.describe(
    'Starts the server in the clone, in the foreground or not. Services start in order, and every key may use `{port}` and `{dir}`.',
  ),
  ready: text.nullable().default(null).describe('Is tried until it exits 0. Default: `{port}` accepts a connection.'),
  stop: text
    .nullable()
    .default(null)
    .describe('Ends what outlives its processes, such as a container. It may run twice, or after a failed `start`.'),
  env: z
    .record(z.string(), z.string())
    .default({})
    .describe(
      'The variables that lead agents, checks and later services to it. They replace those of a copied `.env` file.',
    ),
});

const Workspace = z.object({
  setup: detected(text).describe('Installs dependencies in each clone, and again when a file that it read changes.'),
  copy: z
    .array(insidePath)
    .default([])
    .describe(
      'Untracked files, folders or globs to copy from your checkout into the clones. A plain path must exist. `**` skips `node_modules`, virtualenvs and `target`.',
    ),
  passEnv: texts.describe("Variables that jobs get as they are, even a database's URL or a path in your checkout."),
  services: z
    .record(name, Service)
    .default({})
    .describe('Servers, by name, that start afresh for each agent run and each run of checks.'),
  cache: detected(z.array(insidePath)).describe("Paths that outlive a run of checks, such as Rust's `target/`."),
  sandbox: choice(['auto', 'required', 'off']).default('auto').describe('Whether agents and checks run in a sandbox.'),
  writable: texts.describe('More paths that the sandbox lets jobs write. `~` is your home.'),
  readable: texts.describe('Credentials that the sandbox would hide and jobs may read, such as `~/.ssh`.'),
});

const Verify = z.object({
  command: text.nullable().default(null).describe('The verification of features that bring none. `{id}` is their id.'),
  gates: z
    .object({
      static: detected(z.array(text)).describe('Lint, type checks and builds. They run first.'),
      integration: detected(z.array(text)).describe("The project's test suite."),
      e2e: detected(z.array(text)).describe('End-to-end checks. They run last.'),
    })
    .nullable()
    .prefault({}),
  guarded: texts.describe('Globs of more files in which every edit is a protected edit.'),
  report: z
    .string()
    .min(1)
    .nullable()
    .default(null)
    .describe('A glob of the JUnit XML files that checks write, for runners that ctxd does not know.'),
  regression: choice(['all', 'off'])
    .default('all')
    .describe("Whether landed features' verifiers run on each candidate."),
  timeoutSeconds: seconds.default(900).describe('The longest that one check or setup may take.'),
});

const Limits = z.object({
  attempts: z.int().positive().default(3).describe('Worker runs for a feature before it is blocked.'),
  agentSeconds: seconds.nullable().default(3600).describe('The longest that one agent run may take.'),
  idleSeconds: seconds.nullable().default(900).describe('The longest that an agent may print nothing.'),
  featureUsd: dollars.default(null).describe('Known spend at which a feature is blocked.'),
  // An editor would offer a default as a value to write, and a written one counts more.
  dayUsd: dollars
    .optional()
    .describe(
      `Known spend since local midnight at which the daemon pauses. Left out, it is ${DEFAULT_DAY_USD} and counts only what is billed, not a subscription's notional cost.`,
    ),
  dayTokens: z
    .int()
    .positive()
    .nullable()
    .default(20_000_000)
    .describe('The same for billed agents that report no cost, in tokens of uncached input and of output.'),
  blockedInARow: z
    .int()
    .positive()
    .nullable()
    .default(5)
    .describe('Features in a row that run out of attempts before the daemon pauses.'),
});

const Queue = z.object({
  url: text
    .nullable()
    .default(null)
    .describe('A Redis or Valkey to use instead of a private one. `CTXD_QUEUE_URL` overrides it.'),
  gitRemote: text
    .nullable()
    .default(null)
    .describe('The remote that carries commits to workers. ctxd may then push `refs/ctxd/` to it.'),
  remoteRoles: z
    .array(choice(['verifier', 'critic']))
    .default([])
    .describe('The roles that only `ctxd worker` serves.'),
  name: text
    .nullable()
    .default(null)
    .describe("This repository's name on a shared server. Default: from the remote's URL."),
});

const Notify = z.object({
  command: text
    .nullable()
    .default(null)
    .describe('A `sh -c` line to run when something is blocked, paused or done. It gets the event as JSON on stdin.'),
  webhook: text
    .nullable()
    .default(null)
    .describe('A URL to post the same to, as a Slack message. `CTXD_NOTIFY_WEBHOOK` keeps it out of this file.'),
});

const Drift = z.object({
  enabled: z.boolean().default(true).describe('Whether the daemon checks the instruction files and prepares fixes.'),
  agent: text
    .nullable()
    .default(null)
    .describe(
      'The agent that judges likely drift, and fixes what `drift --fix` cannot when drift is high. By default none runs.',
    ),
});

/** Every key of `.claude-team.json` is optional, and other tools' keys are ignored. */
export const TeamFile = z.object({
  agents: z.array(Agent).default([]),
  roles: z
    .object({
      planner: name.optional().describe('The agent that plans and writes verifiers. Default: the one named `planner`.'),
      worker: name
        .optional()
        .describe('The agent that implements. Default: `worker`, else the first code-changing one.'),
      critic: name.optional().describe('The agent that reviews. Default: the one named `critic`.'),
    })
    .prefault({}),
  dispatch: z
    .object({
      codeChangingAgents: z
        .array(name)
        .optional()
        .describe('The agents whose changes are reviewed. Default: all but the Planner and the Critic.'),
      autoCritic: AutoCritic.prefault({}),
    })
    .prefault({}),
  targetBranch: text.nullable().default(null).describe('Where features land. Default: the branch at first use.'),
  workspace: Workspace.prefault({}),
  verify: Verify.prefault({}),
  limits: Limits.prefault({}),
  onBlocked: choice(['continue', 'halt']).default('continue').describe('Whether other features go on after a block.'),
  featureFile: insidePath
    .nullable()
    .default('.ctxd/features.jsonl')
    .describe('The feature list that lands with each feature. `null` writes none.'),
  commitSubject: text
    .nullable()
    .default(null)
    .describe("A landed commit's subject in place of the Worker's. It may use `{id}`, `{kind}` and `{behavior}`."),
  queue: Queue.prefault({}),
  context: z
    .object({
      strategy: choice(['none', 'map', 'ranked', 'command'])
        .default('none')
        .describe("What the Worker's prompt shows of the repository."),
      tokens: z.int().positive().default(4000).describe('The budget for it.'),
      command: text.nullable().default(null).describe('For the strategy `command`: prints one path a line.'),
    })
    .prefault({}),
  notify: Notify.prefault({}),
  drift: Drift.prefault({}),
});
export type TeamFile = z.infer<typeof TeamFile>;
