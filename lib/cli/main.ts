#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { VERSION } from '../addon/binding.js';
import { show, VpsgError } from '../base/errors.js';
import { bias } from './bias.js';
import { checkModel } from './check.js';
import { doctor } from './doctor.js';
import { evaluate } from './eval.js';
import { asksForJson, errorJson } from './json.js';
import { locate } from './locate.js';
import { mcp } from './mcp.js';
import { say } from './progress.js';
import { pull } from './pull.js';
import { replay } from './replay.js';
import { withoutSecretArguments } from './secrets.js';
import { serve } from './serve.js';

const EXAMPLE = `
The model tiny comes with vpsg, and knows only coloured buttons:

  vpsg locate page.png "the red button" --model tiny --out marked.png`;

const program = new Command('vpsg')
  .usage('locate IMAGE TARGET..., or another command')
  .version(VERSION, '--version')
  .addHelpText('after', EXAMPLE)
  .helpCommand(false)
  .enablePositionalOptions()
  .exitOverride()
  .configureOutput({ outputError: () => {} });
for (const command of [locate, replay, serve, mcp, pull, checkModel, doctor, evaluate, bias]) {
  program.addCommand(command.copyInheritedSettings(program));
  for (const leaf of command.commands.length > 0 ? command.commands : [command]) {
    leaf.copyInheritedSettings(program).optionsGroup('Options:').option('--json', 'print JSON');
  }
}

async function main([name, ...args]: string[]): Promise<unknown> {
  const first = name?.toLowerCase() ?? '';
  const known = [...program.commands.map((command) => command.name()), '--version'];
  if (known.includes(first)) return program.parseAsync([first, ...args], { from: 'user' });
  if (['help', '-h', '--help'].includes(first)) return program.outputHelp();
  // A flag's value is left out here, since `show` may cut a long key short, and then it would not be recognised.
  const word = name?.replace(/^(-[\w-]+)=.*/s, '$1');
  const problem = word === undefined ? 'A command is needed' : `There is no command ${show(word)}`;
  throw new TypeError(`${problem}. Try \`vpsg locate IMAGE TARGET\`, or \`vpsg --help\`.`);
}

// Unheard, it would exit with 1, which means "not there". A reader such as `head` may leave early.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') say(`the output could not be written: ${error.message}`);
  process.exit(2);
});

main(process.argv.slice(2)).catch((error: Error) => {
  if (error instanceof CommanderError && error.exitCode === 0) return; // help or the version was printed
  const message = withoutSecretArguments(error.message.replace(/^error: /, ''), process.argv.slice(2));
  // The other commands may have printed their one JSON value already.
  const isJson = [locate, replay].some((command) => asksForJson(command, process.argv.slice(2)));
  if (isJson) console.log(errorJson(error, message));
  say(`${message}${error instanceof VpsgError ? ` [${error.code}]` : ''}`);
  process.exitCode = 2;
});
