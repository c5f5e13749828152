// The `computer_use` function that Qwen's models were tuned to call, as the profiles declare it.

const PURPOSE = [
  'Operate a computer through its mouse, going by a screenshot.',
  "* The screen's resolution is {width}x{height}.",
  '* Aim at the middle of a button, link or icon, not at its edge.',
];
const COORDINATE = '(x, y): pixels from the left and from the top of the screen.';

function computerUse(lines: string[], parameters: object): object {
  return { type: 'function', function: { name: 'computer_use', description: lines.join('\n'), parameters } };
}

interface Action {
  name: string;
  description: string;
  /** The schemas of the arguments that it needs. */
  properties: object;
}

const LEFT_CLICK: Action = {
  name: 'left_click',
  description: 'Press the left mouse button at (x, y).',
  properties: { coordinate: { description: `${COORDINATE} \`action=left_click\` needs it.`, type: 'array' } },
};
const TERMINATE: Action = {
  name: 'terminate',
  description: 'End the task, and say how it went.',
  properties: {
    status: {
      description: 'How the task went. `action=terminate` needs it.',
      type: 'string',
      enum: ['success', 'failure'],
    },
  },
};

/** In the order of qwen-agent's schemas. `rules` are further lines of its description. */
function toolWith(actions: Action[], rules: string[] = []): object {
  const description = [
    `Which action to take. ${actions.length === 1 ? 'There is one' : 'The choices are'}:`,
    ...actions.map((each) => `* \`${each.name}\`: ${each.description}`),
  ].join('\n');
  const action = { description, enum: actions.map(({ name }) => name), type: 'string' };
  const properties = Object.assign({ action }, ...actions.map((each) => each.properties));
  return computerUse([...PURPOSE, ...rules], { properties, required: ['action'], type: 'object' });
}

export const CLICK_TOOL = toolWith([LEFT_CLICK]);

export const CLICK_OR_GIVE_UP_TOOL = toolWith(
  [LEFT_CLICK, TERMINATE],
  ['* Act only through left_click. If the element is not on the screen, terminate the task with a failure.'],
);

/** The click, in the plainer schema that Qwen2.5-VL gets. */
export const MOUSE_TOOL = computerUse(PURPOSE, {
  type: 'object',
  properties: {
    action: { type: 'string', enum: ['left_click'], description: 'What to do with the mouse.' },
    coordinate: { type: 'array', description: COORDINATE },
  },
  required: ['action', 'coordinate'],
});

/** Spaced as by Python's `json.dumps`, and with raw newlines, as the prompts that write a tool out have it. */
function writtenOut(value: unknown): string {
  if (typeof value === 'string') return `"${value}"`;
  if (Array.isArray(value)) return `[${value.map(writtenOut).join(', ')}]`;
  const fields = Object.entries(value as object).map(([key, each]) => `"${key}": ${writtenOut(each)}`);
  return `{${fields.join(', ')}}`;
}

/** The part of a system turn that declares one of these tools and asks for JSON calls, whatever the chat template. */
export function jsonCallFrame(tool: object): string {
  return `# Tools

These functions are there for you to call. Their signatures stand between <tools></tools> XML tags:
<tools>
${writtenOut(tool)}
</tools>

To call one, write its name and arguments as a JSON object between <tool_call></tool_call> XML tags:
<tool_call>
{"name": <function-name>, "arguments": <args-json-object>}
</tool_call>`;
}
