import { dirname, resolve } from 'node:path';
import { quote } from 'shell-quote';
import * as z from 'zod';
import type { JsonObject } from '../core/json.ts';
import { isWithin } from '../process/mounts.ts';
import type { Call } from './adapter.ts';
import { inHome, readSettings } from './settings.ts';

const Names = z.array(z.string()).catch([]);
const McpChoices = { enabledMcpjsonServers: Names, disabledMcpjsonServers: Names };

const Settings = z.looseObject({
  permissions: z
    .object({ allow: Names, ask: Names, deny: Names, additionalDirectories: Names })
    .catch({ allow: [], ask: [], deny: [], additionalDirectories: [] }),
  env: z.looseObject({}).catch({}),
  ...McpChoices,
});

/** `~/.claude.json` holds one of these for each folder that the user has opened. */
const Project = z.object({
  hasTrustDialogAccepted: z.boolean().catch(false),
  allowedTools: Names,
  mcpServers: z.looseObject({}).catch({}),
  disabledMcpServers: Names,
  ...McpChoices,
});
const State = z.object({ projects: z.record(z.string(), Project.catch(Project.parse({}))).catch({}) });

/** Each of these settings is a shell command that logs the CLI in. */
const LOGIN_COMMANDS = ['apiKeyHelper', 'awsAuthRefresh', 'awsCredentialExport', 'gcpAuthRefresh'];

interface CheckoutSettings {
  settings: JsonObject;
  mcpServers: JsonObject;
}

/**
 * Reads what Claude Code would apply in the user's checkout and does not find in a clone, whose path it has never been
 * told to trust. A read-only role gets only the login and the denials.
 */
export function readCheckoutSettings({ checkout, cwd, env, access }: Call): CheckoutSettings {
  if (!checkout) return { settings: {}, mcpServers: {} };
  const shared = Settings.parse(readSettings(checkout, '.claude/settings.json'));
  const local = Settings.parse(readSettings(checkout, '.claude/settings.local.json'));
  const { projects } = State.parse(readSettings(env.CLAUDE_CONFIG_DIR ?? inHome(env), '.claude.json'));
  const project = projects[checkout] ?? Project.parse({});
  const isTrusted = Object.entries(projects).some(
    ([folder, { hasTrustDialogAccepted }]) =>
      hasTrustDialogAccepted && folder !== dirname(folder) && isWithin(checkout, folder),
  );

  // A helper runs in the checkout, because its script in the clone could be the Worker's.
  const logins = LOGIN_COMMANDS.flatMap((key) => {
    const command = local[key] ?? shared[key];
    return typeof command === 'string' && command ? [[key, `cd ${quote([checkout])} && ${command}`]] : [];
  });
  const inClone = (rules: string[]): string[] => [
    ...new Set(rules.flatMap((rule) => ruleInClone(rule, checkout, cwd))),
  ];
  const deny = inClone([...shared.permissions.deny, ...local.permissions.deny]);
  const common = { ...Object.fromEntries(logins), env: { ...shared.env, ...local.env } };
  if (access === 'read') return { settings: { ...common, permissions: { deny } }, mcpServers: {} };

  const granting = isTrusted ? [shared.permissions, local.permissions] : [local.permissions];
  const permissions = {
    allow: inClone([...granting.flatMap(({ allow }) => allow), ...project.allowedTools]),
    ask: inClone([...shared.permissions.ask, ...local.permissions.ask]),
    deny: [...deny, ...project.disabledMcpServers.map((name) => `mcp__${name.replace(/[^\w-]/g, '_')}`)],
    additionalDirectories: granting
      .flatMap(({ additionalDirectories }) => additionalDirectories)
      .map((path) => (path.startsWith('~') ? path : resolve(checkout, path)))
      .filter((path) => !isWithin(path, checkout)),
  };
  const choices = {
    enabledMcpjsonServers: [...local.enabledMcpjsonServers, ...project.enabledMcpjsonServers],
    disabledMcpjsonServers: [...local.disabledMcpjsonServers, ...project.disabledMcpjsonServers],
  };
  const servers = Object.entries(project.mcpServers).filter(([name]) => !project.disabledMcpServers.includes(name));
  return { settings: { ...common, ...choices, permissions }, mcpServers: Object.fromEntries(servers) };
}

/** In a rule about files, one slash starts at the project and two start at the root. */
function ruleInClone(rule: string, checkout: string, clone: string): string[] {
  const [, tool, path] = /^(Read|Edit|Write|NotebookEdit|Glob|Grep)\((\/.*)\)$/s.exec(rule) ?? [];
  if (!path) return [rule];
  if (!path.startsWith('//')) return [`${tool}(/${clone}${path})`];
  return isWithin(path.slice(1), checkout) ? [rule, `${tool}(/${clone}${path.slice(1 + checkout.length)})`] : [rule];
}
