import { posix } from 'node:path';
import type { Gates } from '../../core/schema/outcome.ts';
import { type CiCheck, findCiChecks, NEEDS_SECRET, RANK } from './ci-checks.ts';
import { CONVENTIONS } from './conventions.ts';
import type { ProjectFiles } from './files.ts';
import { findOwner, findPackages, type Package } from './packages.ts';
import { inFolder } from './shell.ts';
import { readCiJobs } from './workflows.ts';
import { unwrap } from './wrappers.ts';

export interface Detected {
  /** Each install command starts from the top of the repository. */
  setup: string[];
  /** Such a setup has to be detected anew from each commit. */
  repeatsManifest?: boolean;
  cache: string[];
  gates: Gates;
  notes: string[];
}

interface CiView {
  found: CiCheck[];
  chosen: CiCheck[];
  /** A suite that needs a secret counts beside the chosen ones, since the conventional command would need it too. */
  suites: CiCheck[];
  findPackage(check: CiCheck): Package | undefined;
}

type IsInstalled = (program: string) => boolean;

const STAGES = ['static', 'integration', 'e2e'] as const;
/** Besides its main suite, a project may run one of these in a job of its own. */
const FURTHER_SUITE = /(^|:)(unit|integration|e2e)$/;

/** Finds the setup and the gates: those of the project's GitHub workflows, and the manifests' conventions for the rest. */
export async function detect(files: ProjectFiles, isInstalled: IsInstalled): Promise<Detected> {
  const { jobs, problems } = await readCiJobs(files);
  const found: CiCheck[] = [];
  for (const job of jobs) found.push(...(await findCiChecks(files, job)));
  for (const check of found) {
    const missing = check.needs.find((program) => !isInstalled(program));
    if (missing) check.objection ??= `needs ${missing}, which is not installed`;
  }
  const chosen = choose(found.filter(({ objection }) => objection === null));
  const packages = await findPackages(
    files,
    CONVENTIONS,
    chosen.map(({ folder }) => folder),
  );
  const ci: CiView = {
    found,
    chosen,
    suites: [...chosen, ...found.filter(({ objection }) => objection === NEEDS_SECRET)].filter(isSuite),
    findPackage: ({ folder, ecosystem }) => (ecosystem ? findOwner(packages, folder, ecosystem) : undefined),
  };
  const detected: Detected = { setup: [], cache: [], gates: { static: [], integration: [], e2e: [] }, notes: problems };
  for (const check of chosen) {
    detected.gates[check.stage].push(inFolder(check.folder, inEnvironment(check, ci.findPackage(check))));
  }
  for (const each of packages) addPackage(detected, each, ci, isInstalled);
  if (detected.gates.integration.length + ci.suites.length === 0) await addMakeTargets(files, detected.gates);
  detected.notes.push(...describeLeftOut(found, chosen));
  for (const stage of STAGES) detected.gates[stage] = [...new Set(detected.gates[stage])];
  return detected;
}

function isSuite({ stage }: CiCheck): boolean {
  return stage === 'integration';
}

/** Adds a package's setup and cache, and its conventional gates where CI gives it none. */
function addPackage(detected: Detected, each: Package, ci: CiView, isInstalled: IsInstalled): void {
  const { folder, manager } = each;
  const own = ci.chosen.filter((check) => ci.findPackage(check) === each);
  const stages = listOpenStages(each, ci);
  const conventional = stages.flatMap((stage) => each[stage] ?? []);
  const checks = [...own.flatMap(({ command, inner }) => [command, ...inner]), ...conventional];
  const hasManager = manager.startsWith('./') || isInstalled(manager);
  if (checks.length === 0 && (folder !== '.' || !hasManager)) return;
  // A part in a language that this machine lacks must not stop the work on the rest.
  if (folder !== '.' && own.length === 0 && !hasManager) {
    detected.notes.push(`Left out ${folder}/: it needs ${manager}, which is not installed.`);
    return;
  }
  for (const stage of stages) detected.gates[stage].push(...(each[stage] ?? []).map((line) => inFolder(folder, line)));
  const setup = each.setup?.({ installs: own.flatMap(({ installs }) => installs), checks }).join(' && ');
  if (setup) detected.setup.push(folder === '.' ? setup : `(${inFolder(folder, setup)})`);
  if (setup && each.repeatsManifest) detected.repeatsManifest = true;
  detected.cache.push(...(each.cache ?? []).map((path) => posix.join(folder, path)));
}

/** Lists the stages for which a package's conventions apply. */
function listOpenStages(each: Package, { found, chosen, suites, findPackage }: CiView): readonly (keyof Gates)[] {
  if (found.length === 0) return STAGES;
  // A suite that belongs to no package, such as `make test`, may cover any of them.
  if (suites.some((check) => (findPackage(check) ?? each) === each)) return [];
  // Where CI tests something, it knows which packages matter.
  if (suites.length > 0 && !found.some((check) => check.rank < RANK.variant && findPackage(check) === each)) return [];
  return chosen.some((check) => findPackage(check) === each) ? ['integration'] : ['static', 'integration'];
}

/** CI runs the same work many times over, on other versions and with other flags. This keeps one of each, in CI's order. */
function choose(checks: CiCheck[]): CiCheck[] {
  const isSamePlace = (a: CiCheck, b: CiCheck): boolean => a.folder === b.folder && a.ecosystem === b.ecosystem;
  const kept: CiCheck[] = [];
  for (const check of [...checks].sort((a, b) => a.rank - b.rank || weigh(a) - weigh(b))) {
    const near = kept.filter((each) => isSamePlace(each, check));
    if (near.some((each) => isSameWork(each, check))) continue;
    const suite = near.find(({ stage }) => stage === 'integration');
    const isFurther =
      (check.job === suite?.job && !/cov/.test(check.name)) ||
      (check.rank === RANK.usual && FURTHER_SUITE.test(check.name));
    if (check.stage === 'integration' && suite && !isFurther) continue;
    // A variant serves only where nothing else tests the project.
    if (
      check.rank === RANK.variant &&
      (check.stage !== 'integration' || kept.some(({ stage }) => stage === 'integration'))
    )
      continue;
    if (check.stage === 'e2e' && check.rank >= RANK.withServices) continue;
    kept.push(check);
  }
  const isCovered = (check: CiCheck): boolean =>
    check.stage === 'integration' &&
    kept.some(
      (each) =>
        each !== check &&
        isSamePlace(each, check) &&
        each.stage === check.stage &&
        check.covers.length > 0 &&
        each.name !== check.name &&
        each.covers.includes(check.name),
    );
  return checks.filter((check) => kept.includes(check) && !isCovered(check));
}

/** Of equal ranks, the plainest suite comes first: `test` before `test:node`, and all features before some. */
function weigh({ name, command, stage }: CiCheck): number {
  if (stage !== 'integration') return 0;
  if (/--no-default-features|--doc\b|--(example|bench)|--ignored|\s-run[ =]|\s-p \w|--package|--test \w/.test(command))
    return 2;
  return /[:_-]/.test(name) && !/(^|[:_-])(unit|ci|all|cov\w*)$/.test(name) ? 1 : 0;
}

/** One job may run a tool on several projects, as `dotnet test` and `tsc -p` take only one at a time. */
function isSameWork(a: CiCheck, b: CiCheck): boolean {
  if (a.name !== b.name || a.stage !== b.stage) return false;
  const takesOneProject = /^(dotnet test|tsc|mypy)$/.test(a.name) || (a.inner.length === 0 && a.ecosystem === 'node');
  return a.command === b.command || a.job !== b.job || !takesOneProject;
}

/** The virtualenv at the top is active for every check. One further down has to be named. */
function inEnvironment({ command: given, ecosystem }: CiCheck, owner: Package | undefined): string {
  const command = owner?.adapt?.(given) ?? given;
  const isBare = ecosystem === 'python' && !/\b(uv|poetry) run\b/.test(command);
  const isBelow = owner?.setup && owner.folder !== '.';
  return isBare && isBelow ? `. .venv/bin/activate && ${command}` : command;
}

/** A Makefile usually wraps the same commands as the manifests give, so it only fills a gap. */
async function addMakeTargets(files: ProjectFiles, gates: Gates): Promise<void> {
  if (gates.static.length === 0 && (await unwrap(files, 'make lint', '.'))) gates.static.push('make lint');
  for (const command of ['make test', 'make check']) {
    if (gates.integration.length === 0 && !gates.static.includes(command) && (await unwrap(files, command, '.')))
      gates.integration.push(command);
  }
}

function describeLeftOut(found: CiCheck[], chosen: CiCheck[]): string[] {
  const notes = new Map<string, string>();
  for (const { command, folder, name, job, objection, rank, stage } of found) {
    if (chosen.some((each) => each.folder === folder && each.name === name)) continue;
    const reason = objection ?? (stage === 'e2e' && rank === RANK.withServices ? 'needs services' : null);
    if (reason)
      notes.set(`${folder} ${name}`, `Left out \`${inFolder(folder, command)}\` of ${job.file}: it ${reason}.`);
  }
  return [...notes.values()];
}
