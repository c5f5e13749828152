// All that differs between models of one architecture. Each follows the structure of its maker's code, in our own words.
import type { Prompt } from '../options/locate.js';
import type { ProfileSettings } from '../options/profile.js';
import { CLICK_OR_GIVE_UP_TOOL, CLICK_TOOL, jsonCallFrame, MOUSE_TOOL } from './tools.js';

/** docs/models.md explains each field. */
export interface Profile extends Required<Omit<ProfileSettings, 'version' | 'extends' | 'prompt'>> {
  prompt: Omit<Prompt, 'system'> & { system: string | null };
}

const CLICK = '<tool_call>\n{"name": "computer_use", "arguments": {"action": "left_click", "coordinate": [';
const GIVE_UP =
  '<tool_call>\n{"name": "computer_use", "arguments": {"action": "terminate", "status": "failure"}}\n</tool_call>';
const ASSISTANT = 'You are a helpful assistant.';
const ASK_YES_OR_NO = '{target}\nAnswer yes or no.';
const ONE_WORD = 'Answer a yes-or-no question with that one word, and call no function.';
const CLICK_EACH = `For each instruction, call the tool to left click the element that it means. ${ONE_WORD}`;

/**
 * The base of the other profiles, and of the default model. Its source is vocaela/kv-ground, utils.py, which has
 * ScreenSpot-Pro's prompt for it. Results files hold digests of a profile's JSON, so the order of its fields must stay.
 */
export const QWEN_3_VL: Profile = {
  prompt: {
    system: `${ASSISTANT} ${CLICK_EACH}\n\n{tools}`,
    user: '{target}',
    answer: CLICK,
    // A target may be a noun phrase or a whole instruction.
    question: 'Target: {target}\nDoes the screenshot show the element that this target refers to? Answer yes or no.',
  },
  tools: [CLICK_TOOL],
  rawNewlines: true,
  dropFullStop: false,
  range: 1000,
  refusal: null,
  // Left to begin its own reply, a model that was told to call a tool would do that.
  lead: 'Answer (yes or no):',
  ask: ASK_YES_OR_NO,
  minImageTokens: 1024,
  maxImageTokens: 1280,
  zoomImageTokens: 512,
  // Nobody has measured guidance past Qwen2.5-VL.
  guidance: false,
};

/** likaixin2000/ScreenSpot-Pro-GUI-Grounding, models/qwen2_5vl.py, which the paper's scores come from. */
export const QWEN_2_5_VL: Profile = {
  ...QWEN_3_VL,
  prompt: { ...QWEN_3_VL.prompt, system: `${ASSISTANT}\n\n{tools}\n\n${ONE_WORD}` },
  tools: [MOUSE_TOOL],
  rawNewlines: false,
  range: 'pixels',
  maxImageTokens: 2048,
  zoomImageTokens: null,
  guidance: true,
};

/**
 * likaixin2000/ScreenSpot-Pro-GUI-Grounding, models/qwen3_5.py, which measures it with Qwen3-VL's system turn and JSON
 * call. Its chat template would ask for XML calls, so the tool's frame is written out, as it is there.
 */
export const QWEN_3_5: Profile = {
  ...QWEN_3_VL,
  prompt: { ...QWEN_3_VL.prompt, system: `${ASSISTANT} ${CLICK_EACH}\n\n${jsonCallFrame(CLICK_TOOL)}` },
  tools: [],
};

/** Qwen3.5 with tools that its chat template frames, and the XML call that the template then asks for. */
export const QWEN_3_5_XML: Profile = {
  ...QWEN_3_VL,
  prompt: {
    ...QWEN_3_VL.prompt,
    system: `{tools}\n\n${CLICK_EACH}`,
    answer:
      '<tool_call>\n<function=computer_use>\n<parameter=action>\nleft_click\n</parameter>\n' +
      '<parameter=coordinate>\n[{x}, {y}]\n</parameter>\n</function>\n</tool_call>',
  },
  rawNewlines: false,
};

/**
 * X-PLUG/MobileAgent, Mobile-Agent-v3.5/grounding_and_kb/eval_grounding_benchmarks.py, as it runs OSWorld-G. That names
 * `terminate` only in prose. The action and its `status` are declared as in computer_use/utils.py beside it.
 */
export const GUI_OWL_1_5: Profile = {
  ...QWEN_3_VL,
  prompt: {
    ...QWEN_3_VL.prompt,
    answer: `${CLICK}{x}, {y}]}}\n</tool_call>`,
    system: `{tools}\n\nIf the task is infeasible, as when the image lacks what it names, return ${GIVE_UP}`,
  },
  tools: [CLICK_OR_GIVE_UP_TOOL],
  refusal: GIVE_UP,
};

/** inclusionAI/UI-Venus, branch UI-Venus-1.5, models/grounding/ui_venus1_5_gd.py. */
export const UI_VENUS_1_5: Profile = {
  ...QWEN_3_VL,
  prompt: {
    ...QWEN_3_VL.prompt,
    system: null,
    user:
      'Give the center point of the element that this instruction refers to: \n{target}. \n\nReply with only that ' +
      'point, in the format [x,y]. If the task is infeasible, as when the image lacks what it names, reply [-1,-1].',
    // Its parser takes a space after the comma or none, so the model chooses.
    answer: '[',
  },
  tools: [],
  dropFullStop: true,
  refusal: '[-1,-1]',
};

const holoField = (axis: string): string =>
  `'${axis}': {'description': 'The ${axis} position, scaled to run from 0 to 1000.', 'maximum': 1000, 'minimum': 0, ` +
  `'title': '${axis.toUpperCase()}', 'type': 'integer'}`;

/** hcompai/hai-cookbook, holo2/holo_2_localization_huggingface.ipynb. The schema is spelt as Python prints a dict. */
export const HOLO_2: Profile = {
  ...QWEN_3_VL,
  prompt: {
    ...QWEN_3_VL.prompt,
    system: null,
    user:
      'Find the target in this GUI screenshot and give a position to click it.\n     * Reply with valid JSON in this ' +
      `format: {'properties': {${holoField('x')}, ${holoField('y')}}, 'required': ['x', 'y'], ` +
      "'title': 'ClickCoordinates', 'type': 'object'}\n     The target:\n{target}",
    answer: '{"x":{x},"y":{y}}',
  },
  tools: [],
};

/** The bundled test model is a Qwen2.5-VL that was trained on bare targets, with no tool and on small views. */
export const TINY: Profile = {
  ...QWEN_2_5_VL,
  prompt: { system: ASSISTANT, user: '{target}', answer: '[', question: '{target}' },
  tools: [],
  lead: '',
  ask: '{target}',
  minImageTokens: 0,
  maxImageTokens: 256,
};

/**
 * The `ask` of a profile that brings a `question` and no `ask`. Words in a question are about a target, and would not
 * fit what a caller asks. A question with no words says that the model needs none to reply with yes or no.
 */
function askFor(question: string): string {
  const hasWords = question.replace('{target}', '') !== '';
  return hasWords ? ASK_YES_OR_NO : '{target}';
}

/** What was made for a part of the prompt goes with it. A model refuses only where its prompt allows that. */
export function extended(
  base: Profile,
  { version: _, extends: __, prompt: own = {}, ...rest }: ProfileSettings,
): Profile {
  const prompt = { ...base.prompt, ...own };
  const offers = ({ system, user }: Profile['prompt']): boolean => `${system}${user}`.includes(base.refusal ?? '');
  const fits = own.answer === undefined && own.question === undefined && (offers(prompt) || !offers(base.prompt));
  return {
    ...base,
    refusal: fits ? base.refusal : null,
    lead: own.question === undefined ? base.lead : '',
    ask: own.question === undefined ? base.ask : askFor(own.question),
    ...rest,
    prompt,
  };
}
