import { type Agent, KNOWN_CLIS } from '../core/schema/agent.ts';

interface Maker {
  cli: string;
  /** The maker's CLI reads these variables. */
  keys: RegExp;
  /** opencode names a model as `provider/model`. */
  providers: string[];
  /** A program or a model of this maker has such a word in its name. */
  words: RegExp;
}

const MAKERS: Maker[] = [
  {
    cli: 'claude',
    keys: /^(ANTHROPIC_(\w*(KEY|TOKEN)|CUSTOM_HEADERS)|CLAUDE_(CODE_OAUTH_\w*TOKEN|API_KEY))$/,
    providers: ['anthropic'],
    words: /claude|anthropic|\b(opus|sonnet|haiku)/i,
  },
  {
    cli: 'codex',
    keys: /^((AZURE_)?OPENAI|CODEX)_\w*(KEY|TOKEN)$/,
    providers: ['openai', 'azure'],
    words: /codex|openai|azure|gpt|\bo\d\b/i,
  },
  {
    cli: 'gemini',
    keys: /^(GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI)_API_KEY$/,
    providers: ['google'],
    words: /gemini|google/i,
  },
];
/** Any CLI can be pointed at one of these providers. The group that matches is the provider's name. */
const OTHER_KEYS =
  /^(?:(OPENROUTER|OPENCODE|GROQ|MISTRAL|DEEPSEEK|XAI|TOGETHER|FIREWORKS|CEREBRAS|MOONSHOT|DASHSCOPE|COHERE|PERPLEXITY)_API_KEY|AWS_BEARER_TOKEN_(BEDROCK))$/;
/** A folder's name, as in `/home/claude/bin/agent`, says nothing of the program. */
const FOLDERS = /(^|[\s='"])[~.]*\/\S*\//g;

export function isModelKey(name: string): boolean {
  return OTHER_KEYS.test(name) || findMaker(name) !== undefined;
}

/**
 * Tells whether a variable is a model's key that the agent has no claim to, and that is another maker's or another
 * member's. ctxd cannot know which model a `command` agent calls, so that keeps the keys that nobody else uses.
 */
export function isOthersModelKey(name: string, agent: Agent, team: readonly Agent[], settings = ''): boolean {
  if (!isModelKey(name) || usesKey(agent, name, settings)) return false;
  if (findMaker(name) && MAKERS.some((maker) => isOfMaker(agent, maker))) return true;
  // With no model, opencode chooses its provider by the keys that it finds.
  if (agent.cli === 'opencode' && agent.model === null) return false;
  // A default agent runs whichever CLI is installed, and that is often the one that a lone agent wraps.
  return team.some((other) => !other.isDefault && !(name in other.env) && usesKey(other, name));
}

function usesKey(agent: Agent, name: string, settings = ''): boolean {
  const own = [agent.model ?? '', ...(agent.command ?? []), ...agent.args, ...Object.values(agent.env)].join('\n');
  const all = `${own}\n${settings}`;
  if (all.includes(name)) return true;
  const maker = findMaker(name);
  if (!maker) return all.toUpperCase().includes(OTHER_KEYS.exec(name)?.slice(1).join('') ?? name);
  if (KNOWN_CLIS.some((cli) => cli === agent.cli)) return isOfMaker(agent, maker);
  return maker.words.test(own.replace(FOLDERS, ' '));
}

function isOfMaker({ cli, model }: Agent, maker: Maker): boolean {
  return cli === 'opencode' ? maker.providers.includes(model?.split('/')[0] ?? '') : cli === maker.cli;
}

function findMaker(name: string): Maker | undefined {
  return MAKERS.find(({ keys }) => keys.test(name));
}
