// What runs in the child process of gpu-probe.ts. Its argument is the device's id.
import { writeSync } from 'node:fs';
import { binding } from '../addon/binding.js';
import { compareAll } from './gpu-probe.js';

const { addon } = binding();
writeSync(1, 'begun\n');
const result = await compareAll(addon, process.argv[2] as string, () => writeSync(1, 'piece\n')).then(
  (comparisons) => ({ comparisons }),
  (error: Error) => ({ error: error.message }),
);
// A driver may print lines of its own.
writeSync(1, `\nresult ${JSON.stringify(result)}\n`);
