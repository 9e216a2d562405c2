import { type ContextSettings, estimateTokens } from '../../core/schema/context.ts';
import type { BuiltContext, ChosenContext, ContextRequest } from './request.ts';

export type { BuiltContext, ContextRequest };

/** Each strategy is loaded on use, so that `none` costs nothing. */
const STRATEGIES: Record<ContextSettings['strategy'], (request: ContextRequest) => Promise<ChosenContext>> = {
  none: async () => ({ files: [], text: '' }),
  map: async (request) => (await import('./map.ts')).mapContext(request),
  ranked: async (request) => (await import('./ranked/rank.ts')).rankedContext(request),
  command: async (request) => (await import('./command.ts')).commandContext(request),
};

export async function buildContext(request: ContextRequest): Promise<BuiltContext> {
  const { strategy } = request.settings;
  const { files, text } = await STRATEGIES[strategy](request);
  return { strategy, tokens: estimateTokens(text), files, text };
}
