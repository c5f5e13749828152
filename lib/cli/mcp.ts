import { check } from '../options/check.js';
import { locateSettings } from '../options/locate.js';
import { MCP } from '../options/mcp.js';
import { openSettings } from '../options/open.js';
import { Flags, type Given } from './flags.js';
import { commandWith, locateOptions, MODEL_FLAGS, openOptions, PROMPT_FLAGS, serverAnswerFlags } from './options.js';
import { say } from './progress.js';

const MCP_FLAGS = new Flags(MCP, 'Server:');

const EXAMPLE = `
An MCP client starts this command itself. In its settings:

  { "mcpServers": { "vpsg": { "command": "vpsg", "args": ["mcp", "--allow-input"] } } }

The flags for guidance, looking and the prompt hold for every call.
--ignore is in the units of the mouse, so it holds for the live screen and not for an image file.
With --timeout, click and type wait that long for their target to appear. wait_for may give a timeout of its own.`;

export const mcp = commandWith('mcp', [
  ...MCP_FLAGS.options(),
  ...MODEL_FLAGS.options(),
  ...serverAnswerFlags(),
  ...PROMPT_FLAGS.options(),
])
  .summary('give an agent tools that see the screen, over MCP')
  .description('Serves the tools find, find_all, ask and wait_for on stdin and stdout, until stdin closes.')
  .addHelpText('after', EXAMPLE)
  .action(run);

async function run(flags: Given): Promise<void> {
  const [{ allowInput }, defaults] = [check('options', MCP, MCP_FLAGS.read(flags)), locateOptions(flags)];
  const opening = await openOptions(flags);
  locateSettings(defaults);
  openSettings(opening);
  // Loaded late, so that other commands do not wait for the SDK.
  const { serve } = await import('../mcp/server.js');
  await serve({ opening, defaults, allowInput, onFailure: say });
}
