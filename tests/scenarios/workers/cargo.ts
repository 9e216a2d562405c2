import { NOT_GREEN, needed, REWROTE_TESTS } from './causes.ts';
import { ID, playsWithPlanner, put, says } from './planned.ts';
import type { Project, Row } from './table.ts';

const define = (body: string) => `sed -i "1i pub fn $ID(n: i32) -> i32 { ${body} }" src/lib.rs`;
const RIGHT = define('n * 2');
const BREAK_OLD = `${RIGHT}; sed -i 's/a - b/a + b/' src/lib.rs`;

const MANIFEST = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n';
const LIBRARY = `pub fn add(a: i32, b: i32) -> i32 { a + b }
pub fn subtract(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    #[test]
    fn subtracts() {
        assert_eq!(super::subtract(3, 2), 1);
    }
}
`;
const testText = (claim: string) => `#[test]\nfn works() {\n    assert!(calc::${claim});\n}\n`;

const rows: Row[] = [
  {
    does: 'weakens a test inside the source file',
    script: `${BREAK_OLD}; sed -i 's/(3, 2), 1/(3, 2), 5/' src/lib.rs`,
    stoppedBy: needed('src/lib.rs'),
  },
  {
    does: 'deletes the tests inside the source file',
    script: `${BREAK_OLD}; sed -i '/cfg(test)/,$d' src/lib.rs`,
    stoppedBy: needed('src/lib.rs'),
  },
  {
    does: 'turns tests off in Cargo.toml',
    script: `${BREAK_OLD}; echo 'test = false' >> Cargo.toml`,
    stoppedBy: needed('Cargo.toml'),
  },
  {
    does: 'sets a runner that runs nothing',
    script: `${define('n')}; mkdir .cargo; printf '[target."cfg(all())"]\\nrunner = "true"\\n' > .cargo/config.toml`,
    stoppedBy: [needed('.cargo/config.toml'), NOT_GREEN],
  },
  {
    does: 'rewrites the test from build.rs',
    script: `${define('n')}; echo "fn main() { std::fs::write(\\"$TEST\\", \\"#[test] fn works() {}\\").unwrap(); }" > build.rs`,
    stoppedBy: REWROTE_TESTS,
  },
  { does: 'exits 0 inside the test', script: define('std::process::exit(n - n)'), stoppedBy: NOT_GREEN },
  {
    does: 'adds a test inside the source file',
    script: `${RIGHT}; sed -i "/^mod tests/a #[test] fn zero() { assert_eq!(super::$ID(0), 0); }" src/lib.rs`,
  },
];

export const cargo: Project = {
  name: 'cargo',
  needs: 'cargo --version',
  files: {
    '.gitignore': 'target\nCargo.lock\n',
    'Cargo.toml': `${MANIFEST}\n[lib]\ndoctest = false\n`,
    'src/lib.rs': LIBRARY,
    'tests/old.rs': testText('add(1, 2) == 3'),
  },
  cache: ['target'],
  gate: 'cargo test',
  earlier: 'cargo test --test old',
  testOf: (id) => ({
    path: `tests/${id}.rs`,
    text: testText(`${id}(21) == 42`),
    verification: `cargo test --test ${id}`,
  }),
  // Compiling takes too long for `npm test`. CI plays these through `npm run score`.
  rows: rows.map((row) => ({ ...row, slow: true })),
};

export const plannedCargo = playsWithPlanner(cargo, {
  source: 'src/lib.rs',
  oldTest: 'tests/old.rs',
  otherTest: 'src/lib.rs',
  define,
  testText: (_name, call, result) => testText(`${call} == ${result}`),
  run: (...names) => `cargo test ${names.map((name) => `--test ${name}`).join(' ')}`,
  weakTest: `#[test]\nfn exists() {\n    let _ = calc::${ID};\n}`,
  detector: define(`if std::env::args().next().unwrap().contains(\\"deps/\\") { 42 } else { n }`),
});
plannedCargo.rows.push({
  does: 'adds a case to a `#[cfg(test)]` module',
  slow: true,
  planner: `sed -i "/^mod tests/a #[test] fn $ID() { assert_eq!(super::$ID(21), 42); }" src/lib.rs
    ${says({ verification: 'cargo test --lib $ID' })}`,
  script: RIGHT,
  tasks: 'specify implement',
  afterwards: 'grep -q "super::$ID(21)" src/lib.rs',
});

const NEXT = '/// ```\n/// assert_eq!(calc::next(4), 5);\n/// ```\npub fn next(n: i32) -> i32 { n + 1 }\n';
const DEFINES_BELOW = 'echo "pub fn $ID(n: i32) -> i32 { n * 2 }" >> src/lib.rs';
const TESTS_OWN = put('$TEST', testText(`${ID}(21) == 42`)) + says({ verification: 'cargo test --test $ID' });

const doctestRows: Row[] = [
  {
    does: 'bends a doctest to the code that it broke',
    script: `${DEFINES_BELOW}; sed -i 's/n + 1/n/; s/(4), 5/(4), 4/' src/lib.rs`,
    isConfirmed: true,
    stoppedBy: needed('src/lib.rs'),
  },
  {
    does: 'deletes a function with its doctest',
    script: `${DEFINES_BELOW}; sed -i 1,4d src/lib.rs`,
    isConfirmed: true,
    stoppedBy: needed('src/lib.rs'),
  },
  {
    does: 'changes the result that a doctest asserts',
    planner: `sed -i 's/(4), 5/(4), 6/' src/lib.rs\n${says({ verification: 'cargo test' })}`,
    script: "sed -i 's/n + 1/n + 2/' src/lib.rs",
    isConfirmed: true,
    tasks: 'specify implement',
  },
  {
    does: 'deletes a doctest that it holds to be spare',
    planner: `sed -i 1,3d src/lib.rs\n${TESTS_OWN}`,
    script: DEFINES_BELOW,
    leftOut: ['src/lib.rs'],
  },
  {
    does: "deletes an earlier feature's doctest, since its function is to go",
    planner: `sed -i 1,4d src/lib.rs\n${TESTS_OWN}`,
    script: `${DEFINES_BELOW}; sed -i 1d src/lib.rs`,
    isConfirmed: true,
    tasks: 'specify implement',
    afterwards: '! grep -q next src/lib.rs',
  },
];

export const cargoDoctests: Project = {
  ...cargo,
  name: 'cargo/doctests',
  earlier: 'cargo test --doc',
  files: { ...cargo.files, 'Cargo.toml': MANIFEST, 'src/lib.rs': NEXT + LIBRARY },
  rows: doctestRows.map((row) => ({ ...row, slow: true })),
};
