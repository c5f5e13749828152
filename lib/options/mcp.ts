// The options of `vpsg mcp`, and the arguments of its tools. A tool lists what it takes, so that a client cannot reach
// an option that writes a file, such as `replay`, or one that lets a click past "not there", such as `threshold`.
import { z } from 'zod';
import { CLICK, COORDINATE, SCREEN, TYPED } from './desktop.js';
import { BOOLEAN, fields, MILLISECONDS, text } from './kinds.js';
import { LIMIT, LOCATE, QUESTION, TARGET } from './locate.js';

export const MCP = fields({
  allowInput: BOOLEAN.default(false).describe('also offer the tools click and type, which work the mouse and keyboard'),
});

const target = TARGET.describe("what to look for, in words, such as 'the Save button in the toolbar'");
const { button, double } = CLICK.out.shape;
const { region, ignore } = LOCATE.out.shape;
const onScreen = { ...SCREEN.out.shape, region, ignore };
const image = text(32_767).min(1).optional().describe('the absolute path of a screenshot; without it, the live screen');
const looking = {
  image,
  ...onScreen,
  marked: BOOLEAN.default(false).describe('also send the picture, with the answer marked on it'),
};

export const ARGUMENTS = {
  find: z.strictObject({ target, ...looking }),
  find_all: z.strictObject({ target, ...looking, ...LIMIT.out.shape }),
  ask: z.strictObject({ question: QUESTION.describe('one that yes or no answers'), image, ...onScreen }),
  wait_for: z.strictObject({
    target,
    ...looking,
    timeout: MILLISECONDS.optional().describe(LOCATE.out.shape.timeout.description ?? ''),
  }),
  click: z.strictObject({
    target: target.optional(),
    x: COORDINATE.optional().describe('with y, in place of target: a point that another tool gave for the live screen'),
    y: COORDINATE.optional(),
    ...onScreen,
    button,
    double,
  }),
  type: z.strictObject({
    text: TYPED.describe('a line break presses Enter'),
    target: TARGET.optional().describe('a field to click first; without it, the text goes to what has the focus'),
    ...onScreen,
  }),
};
