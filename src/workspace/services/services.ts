import type { Prompt } from '../../core/schema/agent.ts';
import type { Service, Team } from '../../core/team.ts';
import { excerpt, fenced, plain } from '../../core/text.ts';
import type { Env } from '../../process/run.ts';
import type { SpawnOptions } from '../../process/supervise.ts';
import { type SetupContext, SetupFailed } from '../setup-context.ts';
import { RunningService } from './service.ts';

const PORT_TAKEN = /address (is )?already in use|EADDRINUSE|port is already allocated/i;

/** Services last for one agent run, or for one run of checks. */
export class Services {
  private running: RunningService[] = [];

  get env(): Env {
    return Object.assign({}, ...this.running.map(({ env }) => env));
  }

  /** Starts them in the team file's order, each with the variables of those before it. */
  async start(spawnOptions: () => SpawnOptions, context: SetupContext): Promise<void> {
    for (const [name, service] of Object.entries(context.team.workspace.services)) {
      const start = (): Promise<void> => this.startOne(name, service, spawnOptions(), context);
      // Another program may take a free port before the service does.
      await start().catch((error: unknown) => {
        if (error instanceof SetupFailed && PORT_TAKEN.test(error.output)) return start();
        throw error;
      });
    }
  }

  async stop(): Promise<void> {
    const { running } = this;
    this.running = [];
    for (const service of running.reverse()) await service.stop();
  }

  private async startOne(name: string, service: Service, options: SpawnOptions, context: SetupContext): Promise<void> {
    const running = await RunningService.launch(name, service, options, context);
    await running.waitUntilReady();
    this.running.push(running);
  }
}

/** Adds to any role's prompt what its agent should know of the services. */
export function withServices(prompt: Prompt, { workspace }: Team, failure: SetupFailed | null = null): Prompt {
  const services = Object.entries(workspace.services).map(([name, { env }]) => {
    const variables = Object.keys(env).map((variable) => `\`$${variable}\``);
    return `- ${name}${variables.length > 0 ? `: ${variables.join(', ')}` : ''}`;
  });
  if (services.length === 0) return prompt;
  const section = [
    '# Services',
    'ctxd starts these for this run alone, and the variables in your environment lead to them:',
    services.join('\n'),
    'Use them freely, and do not start your own. Each run of checks gets new ones, so nothing that you store in them reaches a ' +
      'check: schema and data must come from files in the repository. Their ports change, so code and tests must read the variables.',
    ...(failure
      ? [
          `With the files as they are now, one is not running. ${failure.message}`,
          fenced(plain(excerpt(failure.output, 1500))),
        ]
      : []),
  ];
  return { ...prompt, text: `${section.join('\n\n')}\n\n# Your task\n\n${prompt.text}` };
}

/** Where no service runs, as during the setup, its variables are set but lead nowhere. Prisma cannot generate without one. */
export function listIdleVariables({ workspace }: Team): Env {
  const variables = Object.values(workspace.services).flatMap(({ env }) => Object.entries(env));
  const idle = (value: string): string => value.replaceAll('{port}', '1').replaceAll('{dir}', '/nonexistent');
  return Object.fromEntries(variables.map(([name, value]) => [name, idle(value)]));
}
