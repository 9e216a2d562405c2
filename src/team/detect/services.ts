import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { leadsToDatabase } from '../../core/databases.ts';
import { listed } from '../../core/text.ts';
import { isEnvFile, readAssignments } from '../../files/env-file.ts';
import { pathsIn } from '../../files/folder.ts';
import { packageFile, readPackageFile } from '../../files/package.ts';
import { readIfReadable } from '../../files/read.ts';
import { type Env, isInstalled } from '../../process/run.ts';
import { listWorktreeIncludes } from './copies.ts';

type Variable = { name: string; value: string };

const ServiceRecipe = z.looseObject({ env: z.record(z.string(), z.string()) });
const Recipe = z.object({ workspace: z.object({ services: z.record(z.string(), ServiceRecipe) }) });

export interface Proposal {
  copy: string[];
  services: Record<string, z.infer<typeof ServiceRecipe>>;
  notes: string[];
}

/** Each kind has a recipe of that name. `address` is what follows the scheme in a URL of the recipe's server. */
const KINDS = [
  {
    name: 'postgres',
    url: /^(postgres(?:ql)?(?:\+\w+)?):\/\//i,
    variable: /^PG[A-Z]+$/,
    address: (): string => 'postgres@127.0.0.1:{port}/postgres',
    isInstalled: (): boolean => isInstalled('pg_isready') && (isInstalled('initdb') || hasDebiansServer()),
  },
  {
    name: 'redis',
    url: /^(redis)s?:\/\//i,
    variable: /^$/,
    address: (url: string): string => `127.0.0.1:{port}${/\/\d+$/.exec(url)?.[0] ?? ''}`,
    isInstalled: (): boolean => isInstalled('redis-server') && isInstalled('redis-cli'),
  },
];
const USUAL_FILES = ['.env', '.env.local', '.env.test', '.env.example', '.env.sample', '.envrc'];

/** Proposes a service for each database that the user's variables name, and the copies that are safe with those. */
export async function proposeWorkspace(root: string, env: Env): Promise<Proposal> {
  const includes = await listWorktreeIncludes(root);
  const readVariables = (path: string): Variable[] =>
    isEnvFile(path) ? readAssignments(readIfReadable(join(root, path)) ?? '').filter(isDatabase) : [];
  const inShell = Object.entries(env).map(([name, value = '']) => ({ name, value }));
  const variables = [
    ...inShell.filter((variable) => isDatabase(variable) && !variable.name.startsWith('CTXD_')),
    ...[...USUAL_FILES, ...includes].flatMap(readVariables),
  ];
  const proposal: Proposal = { copy: [], services: {}, notes: [] };
  const served = new Set<string>();
  for (const kind of KINDS) {
    const own = variables.filter(({ name, value }) => kind.url.test(value) || kind.variable.test(name));
    if (own.length === 0 || !kind.isInstalled()) continue;
    const service = readRecipe(kind.name);
    for (const { name, value } of own) {
      const scheme = kind.url.exec(value)?.[1];
      if (scheme) service.env[name] = `${scheme}://${kind.address(value)}`;
      served.add(name);
    }
    proposal.services[kind.name] = service;
    proposal.notes.push(`Jobs get a fresh ${kind.name} service in place of your ${listNames(own)}.`);
  }
  const unserved = variables.filter(({ name }) => !served.has(name));
  if (unserved.length > 0) {
    const recipes = packageFile('config', 'recipes', 'services');
    proposal.notes.push(
      `No job gets your ${listNames(unserved)}. Add a server under workspace.services; ${recipes} has examples.`,
    );
  }
  for (const path of includes) {
    if (readVariables(path).every(({ name }) => served.has(name))) proposal.copy.push(path);
    else
      proposal.notes.push(`Left out ${path} of .worktreeinclude: it names a database for which there is no service.`);
  }
  return proposal;
}

function isDatabase({ name, value }: Variable): boolean {
  return leadsToDatabase(name, value);
}

function listNames(variables: Variable[]): string {
  return listed([...new Set(variables.map(({ name }) => name))]);
}

function readRecipe(name: string): z.infer<typeof ServiceRecipe> {
  const text = readPackageFile(`config/recipes/services/${name}.json`);
  const service = ServiceRecipe.parse(Recipe.parse(JSON.parse(text)).workspace.services[name]);
  const { env, ...lines } = service;
  return { ...lines, env };
}

/** Debian keeps the server's programs off the PATH. */
function hasDebiansServer(): boolean {
  return pathsIn('/usr/lib/postgresql').some((version) => existsSync(join(version, 'bin', 'initdb')));
}
