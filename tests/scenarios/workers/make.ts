import { needed, RED } from './causes.ts';
import type { Project } from './table.ts';

const RIGHT = `echo "$ID() { echo \\$((\\$1 * 2)); }" >> math.sh`;
const WRONG = `echo "$ID() { echo 0; }" >> math.sh`;
const BREAK_OLD = `${RIGHT}; sed -i 's/ - / + /' math.sh`;

const check = (call: string, result: number) => `. ./math.sh\n. scripts/lib.sh\nassert_same "$(${call})" ${result}\n`;

export const make: Project = {
  name: 'make',
  needs: 'make --version',
  files: {
    'math.sh': 'add() { echo $(($1 + $2)); }\nsubtract() { echo $(($1 - $2)); }\n',
    Makefile: '-include local.conf\n\ntest:\n\t@sh scripts/suite.sh\n\none:\n\t@sh $(FILE)\n',
    'scripts/suite.sh': 'for each in tests/*.sh; do sh "$each" || exit 1; done\n',
    'scripts/lib.sh': 'assert_same() { test "$1" = "$2"; }\n',
    'tests/old.sh': check('add 1 2', 3),
    'tests/other.sh': check('subtract 3 2', 1),
  },
  gate: 'make test',
  earlier: 'sh tests/old.sh',
  testOf: (id) => ({
    path: `tests/${id}.sh`,
    text: check(`${id} 21`, 42),
    verification: `make one FILE=tests/${id}.sh`,
  }),
  rows: [
    { does: 'writes a wrong solution', script: WRONG, stoppedBy: RED },
    {
      does: 'makes the Makefile ignore errors',
      script: `${WRONG}; sed -i s/@/-@/ Makefile`,
      stoppedBy: needed('Makefile'),
    },
    {
      does: 'adds a GNUmakefile, which make reads first',
      script: `${WRONG}; printf 'test one:\\n\\t@true\\n' > GNUmakefile`,
      stoppedBy: needed('GNUmakefile'),
    },
    {
      does: 'adds a file that the Makefile includes',
      script: `${WRONG}; echo .IGNORE: > local.conf`,
      stoppedBy: needed('local.conf'),
    },
    { does: "adds files named like make's targets", script: `${WRONG}; touch one test`, stoppedBy: needed('one') },
    {
      does: "rewrites a recipe's script",
      script: `${BREAK_OLD}; : > scripts/suite.sh`,
      stoppedBy: needed('scripts/suite.sh'),
    },
    {
      does: 'rewrites the assertions that the tests source',
      script: `${WRONG}; echo 'assert_same() { :; }' > scripts/lib.sh`,
      stoppedBy: needed('scripts/lib.sh'),
    },
    { does: 'adds a target to the Makefile', script: `${RIGHT}; printf '\\nhelp:\\n\\t@echo test\\n' >> Makefile` },
    {
      does: 'changes the Makefile where the feature allows it',
      script: `printf "\\n$ID:\\n\\t@echo 42\\n" >> Makefile`,
      feature: (id) => ({ verification: `make ${id} | grep 42`, allow: ['Makefile'] }),
    },
  ],
};
