// One ranking in a process of its own. Arguments: the repository, the cache folder and the behaviour.
import { buildContext } from '../../../src/context/strategies/index.ts';
import { rankedRequest } from './request.ts';

const [repository = '', cacheDir = '', behavior = ''] = process.argv.slice(2);
const { files } = await buildContext(rankedRequest(repository, 'HEAD', behavior, cacheDir));
console.log(files[0]?.path);
