import type { Agent } from '../core/schema/agent.ts';

/** Each maker's CLI reads these variables. */
const KEYS_BY_CLI: Record<string, RegExp> = {
  claude: /^(ANTHROPIC_(\w*(KEY|TOKEN)|CUSTOM_HEADERS)|CLAUDE_(CODE_OAUTH_\w*TOKEN|API_KEY))$/,
  codex: /^((AZURE_)?OPENAI|CODEX)_\w*(KEY|TOKEN)$/,
  gemini: /^(GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI)_API_KEY$/,
};
/** opencode names a model as `provider/model`. */
const CLI_BY_PROVIDER: Record<string, string> = {
  anthropic: 'claude',
  openai: 'codex',
  azure: 'codex',
  google: 'gemini',
};
/** Any CLI can be pointed at one of these providers. */
const OTHER_KEYS =
  /^((OPENROUTER|OPENCODE|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS|MOONSHOT|DASHSCOPE|COHERE|PERPLEXITY)_API_KEY|AWS_BEARER_TOKEN_BEDROCK)$/;

export function isModelKey(name: string): boolean {
  return [...Object.values(KEYS_BY_CLI), OTHER_KEYS].some((keys) => keys.test(name));
}

/**
 * Tells whether a variable is another maker's key than the agent's, and one that its arguments and `settings` do not name.
 * ctxd cannot know which model a `command` agent calls, so that keeps them all.
 */
export function isOthersModelKey(name: string, agent: Agent, settings = ''): boolean {
  const owner = Object.keys(KEYS_BY_CLI).find((cli) => KEYS_BY_CLI[cli]?.test(name));
  const [provider = ''] = agent.model?.split('/') ?? [];
  const own = agent.cli === 'opencode' ? (CLI_BY_PROVIDER[provider] ?? '') : agent.cli;
  const isNamed = [settings, ...agent.args, ...(agent.command ?? [])].some((text) => text.includes(name));
  return owner !== undefined && own in KEYS_BY_CLI && owner !== own && !isNamed;
}
