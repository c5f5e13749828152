#!/usr/bin/env node
import { createRequire } from 'node:module';
import { show } from '../arguments.js';
import { VpsgError } from '../errors.js';
import { HELP, locate } from './locate.js';

async function main([command, ...args]: string[]): Promise<void> {
  if (command === 'locate') return locate(args);
  if (command === '--help' || command === '-h' || command === 'help') return console.log(HELP);
  if (command === '--version') return console.log(createRequire(import.meta.url)('../../package.json').version);
  const problem = command === undefined ? 'A command is needed' : `There is no command ${show(command)}`;
  throw new TypeError(`${problem}. Try \`vpsg locate IMAGE TARGET --model MODEL\`, or \`vpsg --help\`.`);
}

main(process.argv.slice(2)).catch((error: Error) => {
  console.error(`vpsg: ${error.message}${error instanceof VpsgError ? ` [${error.code}]` : ''}`);
  process.exitCode = 2;
});
