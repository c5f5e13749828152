import { Command } from 'commander';
import { show } from '../base/errors.js';
import { oneLine, tableText } from '../eval/table.js';
import { existingFolder, type Listed, listFolder, type Problem } from '../flows/replay/contents.js';
import { pruneFolder } from '../flows/replay/prune.js';
import { check } from '../options/check.js';
import { PATH } from '../options/kinds.js';
import { TARGET } from '../options/locate.js';
import { type Given, valueFlag } from './flags.js';
import { jsonText } from './json.js';
import { say } from './progress.js';
import { replayTable } from './replay-table.js';

const NOTES = `
FOLDER is what was given as replay. A path that ends in .json or names a file stands for NAME.replay beside it,
and that file is never written.
Exits with 0, and with 2 after an error or if a file could not be read or removed. The other files are still dealt with.`;

const list = new Command('list')
  .summary('show the answers in a folder')
  .description('Prints a line for each answer: its file, the call, the picture, the answer and the target.')
  .argument('<FOLDER>')
  .addHelpText('after', NOTES)
  .action(runList);

const prune = new Command('prune')
  .summary("remove unused frames, or one target's answers")
  .description(
    'Removes the frames that no answer names, and the drafts of programs that were killed as they wrote. ' +
      "It removes no file that is not vpsg's own.",
  )
  .argument('<FOLDER>')
  .optionsGroup('Options:')
  .addOption(valueFlag('--target <TEXT>', 'also remove the answers of every call to exactly this target or question'))
  .option('--dry-run', 'say what would be removed, and remove nothing')
  .addHelpText('after', NOTES)
  .action(runPrune);

export const replay = new Command('replay')
  .summary('list or prune a folder of recorded answers')
  .usage('list|prune FOLDER [options]')
  .description('Looks after a folder that the option replay has recorded. It loads no model.')
  .addCommand(list)
  .addCommand(prune)
  .helpCommand(false)
  .argument('[words...]')
  .allowUnknownOption()
  .action(runOther);

/** commander matches a command by its exact name, and vpsg takes commands in any letter case. */
async function runOther([name, ...args]: string[]): Promise<void> {
  const command = replay.commands.find((each) => each.name() === name?.toLowerCase());
  if (!command) {
    const problem =
      name === undefined || name.startsWith('-') ? 'A command is needed' : `There is no command ${show(name)}`;
    throw new TypeError(`${problem}. Try \`vpsg replay list FOLDER\`, or \`vpsg replay prune FOLDER\`.`);
  }
  await command.parseAsync(args, { from: 'user' });
}

function reportProblems(problems: Problem[]): void {
  for (const { message } of problems) say(message);
  if (problems.length > 0) process.exitCode = 2;
}

function entryOf({ file, stored: { question, picture, answer }, hasFrame }: Listed): object {
  return { file, ...question, answer, picture, hasFrame, unconfirmed: picture === null };
}

async function runList(path: string, flags: Given): Promise<void> {
  const folder = await existingFolder(check('FOLDER', PATH, path));
  const { answers, problems } = await listFolder(folder);
  if (flags.json) console.log(jsonText({ folder: folder.path, answers: answers.map(entryOf), problems }));
  else if (answers.length === 0) console.log(oneLine(`No answers in ${folder.path}`));
  else console.log(tableText(replayTable(folder.path, answers)));
  reportProblems(problems);
}

async function runPrune(path: string, flags: Given): Promise<void> {
  const target = check('--target', TARGET.optional(), flags.target);
  const dryRun = flags.dryRun === true;
  const folder = await existingFolder(check('FOLDER', PATH, path));
  const pruned = await pruneFolder(folder, { target, dryRun });
  const verb = dryRun ? 'Would remove' : 'Removed';
  if (flags.json) console.log(jsonText({ folder: folder.path, dryRun, ...pruned }));
  else if (pruned.removed.length === 0) console.log(oneLine(`${verb} nothing from ${folder.path}`));
  else console.log(pruned.removed.map(({ kind, file }) => oneLine(`${verb} the ${kind} ${file}`)).join('\n'));
  for (const warning of pruned.warnings) say(warning);
  reportProblems(pruned.problems);
}
