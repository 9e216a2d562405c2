import { node } from './node.ts';
import { type Convention, type Folder, has, type Package } from './packages.ts';
import { python } from './python.ts';

export const CONVENTIONS: readonly Convention[] = [node, cargo, go, python, maven, gradle, ruby, dotnet];

async function cargo(folder: Folder): Promise<Package | null> {
  if (!has(folder, 'Cargo.toml')) return null;
  const isWorkspace = /^\s*\[\s*workspace[\s.\]]/m.test(await folder.read('Cargo.toml'));
  const integration = [isWorkspace ? 'cargo test --workspace' : 'cargo test'];
  return { ecosystem: 'cargo', folder: folder.path, manager: 'cargo', isWorkspace, cache: ['target'], integration };
}

async function go(folder: Folder): Promise<Package | null> {
  if (!has(folder, 'go.mod')) return null;
  const gates = { static: ['go vet ./...'], integration: ['go test ./...'] };
  return { ecosystem: 'go', folder: folder.path, manager: 'go', isWorkspace: false, ...gates };
}

async function maven(folder: Folder): Promise<Package | null> {
  if (!has(folder, 'pom.xml')) return null;
  const manager = has(folder, 'mvnw') ? './mvnw' : 'mvn';
  return { ecosystem: 'maven', folder: folder.path, manager, isWorkspace: true, integration: [`${manager} -B verify`] };
}

async function gradle(folder: Folder): Promise<Package | null> {
  if (!folder.names.some((name) => /^(build|settings)\.gradle/.test(name))) return null;
  const manager = has(folder, 'gradlew') ? './gradlew' : 'gradle';
  return { ecosystem: 'gradle', folder: folder.path, manager, isWorkspace: true, integration: [`${manager} check`] };
}

async function ruby(folder: Folder): Promise<Package | null> {
  if (!has(folder, 'Gemfile')) return null;
  const gemfile = await folder.read('Gemfile');
  const minitest =
    /^\s*gem ["']rails["']/m.test(gemfile) && has(folder, 'app/') ? 'bin/rails test' : 'bundle exec rake test';
  const tests = has(folder, 'spec/')
    ? ['bundle exec rspec']
    : has(folder, 'test/') && has(folder, 'Rakefile')
      ? [minitest]
      : [];
  const linters = { '.rubocop.yml': 'bundle exec rubocop', '.standard.yml': 'bundle exec standardrb' };
  return {
    ecosystem: 'ruby',
    folder: folder.path,
    manager: 'bundle',
    isWorkspace: true,
    // A Gemfile with nothing to check serves a tool, such as Jekyll or fastlane. The gems go into the clone, since a job
    // cannot write where the system keeps them.
    setup: ({ checks }) =>
      checks.length > 0 ? ['bundle config set --local path vendor/bundle', 'bundle install'] : [],
    static: Object.entries(linters).flatMap(([name, command]) => (has(folder, name) ? command : [])),
    integration: tests,
  };
}

async function dotnet(folder: Folder): Promise<Package | null> {
  const builds = folder.names.filter((name) => /\.(slnx?|[cf]sproj)$/.test(name));
  const solution = builds.filter((name) => /\.slnx?$/.test(name)).sort((a, b) => a.length - b.length)[0];
  if (builds.length === 0) return null;
  // dotnet refuses to choose between several files.
  const command =
    builds.length > 1 ? `dotnet test '${(solution ?? builds[0])?.replaceAll("'", "'\\''")}'` : 'dotnet test';
  return { ecosystem: 'dotnet', folder: folder.path, manager: 'dotnet', isWorkspace: true, integration: [command] };
}
