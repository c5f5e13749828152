// What runs in the child process of gpu-probe.ts. Its argument is the device's id.
import { writeSync } from 'node:fs';
import { binding } from '../addon/binding.js';

const { addon, backends } = binding();
writeSync(1, 'begun\n');
const result = await addon.compareWithCpu(backends, process.argv[2] as string).then(
  (comparisons) => ({ comparisons }),
  (error: Error) => ({ error: error.message }),
);
// A driver may print lines of its own.
writeSync(1, `\nresult ${JSON.stringify(result)}\n`);
