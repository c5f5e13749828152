import assert from 'node:assert/strict';
import { checkModel } from '../../dist/cli/check.js';
import { doctor } from '../../dist/cli/doctor.js';
import { Flags } from '../../dist/cli/flags.js';
import { locate } from '../../dist/cli/locate.js';
import { mcp } from '../../dist/cli/mcp.js';
import { commandWith } from '../../dist/cli/options.js';
import { serve } from '../../dist/cli/serve.js';
import { recorded } from '../../dist/eval/settings.js';
import { check } from '../../dist/options/check.js';
import { BOOLEAN, callback, fields, integer, list, oneOf, RECTANGLE, RECTANGLES } from '../../dist/options/kinds.js';
import { node } from '../support/files.js';

describe('a new option, declared once', () => {
  const schema = fields({
    edgeMargin: integer(0, 100).default(4).describe('pixels to keep clear'),
    order: oneOf(['rows', 'columns', 'none']).default('rows').describe('of the points'),
    sizes: list(integer(1, 9), 1, 3, 'sizes').optional(),
    avoid: RECTANGLE.optional(),
    skip: RECTANGLES.optional().describe('areas to pass over'),
    quiet: BOOLEAN.default(false),
    snap: BOOLEAN.default(true).describe('move to the nearest edge'),
    onLook: callback().optional(),
  });
  const flags = new Flags(schema, 'New:');
  const command = () => commandWith('try', flags.options()).exitOverride();
  const settingsOf = (...args) => check('options', schema, flags.read(command().parse(args, { from: 'user' }).opts()));
  const defaults = { edgeMargin: 4, order: 'rows', quiet: false, snap: true };

  it('has its default and a flag', () => {
    assert.deepEqual(settingsOf(), defaults);
    assert.deepEqual(
      settingsOf(
        '--edge-margin=7',
        '--order',
        'Columns',
        '--sizes',
        '1, 2',
        '--avoid',
        '-1,2,3,4',
        '--quiet',
        '--no-snap',
      ),
      {
        edgeMargin: 7,
        order: 'columns',
        sizes: [1, 2],
        avoid: { x: -1, y: 2, width: 3, height: 4 },
        quiet: true,
        snap: false,
      },
    );
  });

  it('has a flag that is repeated, if it is a list of rectangles', () => {
    assert.deepEqual(settingsOf('--skip', '-1,2,3,4', '--skip=5,6,7,8').skip, [
      { x: -1, y: 2, width: 3, height: 4 },
      { x: 5, y: 6, width: 7, height: 8 },
    ]);
    assert.throws(() => settingsOf('--skip', '1,2,3'), /--skip must be x,y,width,height/);
    assert.match(command().helpInformation(), /--skip <X,Y,W,H> +areas to pass over; may be repeated/);
  });

  it('has its limit, and errors that name it', () => {
    assert.throws(
      () => settingsOf('--edge-margin', '101'),
      new RangeError('edgeMargin must be between 0 and 100, got 101'),
    );
    assert.throws(
      () => settingsOf('--edge-margin', 'wide'),
      new TypeError("--edge-margin must be a number, got 'wide'"),
    );
  });

  it('has its help, unless no flag could give it', () => {
    const help = command().helpInformation();
    assert.match(help, /--edge-margin <N> +pixels to keep clear \(default: 4\)/);
    assert.match(help, /--order <NAME> +rows, columns, none: of the points \(default: rows\)/);
    assert.doesNotMatch(help, /on-look/);
  });

  it("is in a run's settings only when it is not at its default", () => {
    assert.deepEqual(recorded(settingsOf('--edge-margin', '4'), defaults, ['order']), { order: 'rows' });
    assert.deepEqual(recorded(settingsOf('--edge-margin', '5'), defaults), { edgeMargin: 5 });
  });

  it('names a promise that was not awaited, and a misspelt key before a wrong value', () => {
    assert.throws(
      () => check('options', schema, { sizes: Promise.resolve([1]) }),
      /^TypeError: sizes must be an array/,
    );
    assert.throws(() => check('options', schema, { edgeMargin: -1, ordr: 1 }), /^TypeError: options has no 'ordr'/);
  });

  it('refuses a huge list without reading it', () => {
    const sizes = Object.defineProperty(Array(1e9).fill(1, 0, 9), 5, { get: assert.fail });
    assert.throws(() => check('options', schema, { sizes }), /sizes must be a list of 1 to 3 sizes, got 1000000000/);
  });
});

describe('the flags for replay, time and loading', () => {
  const all = ['--replay', '--replay-mode', '--replay-frames', '--ignore', '--timeout', '--no-preload'];
  for (const [command, honoured] of [
    [locate, all],
    [mcp, ['--ignore', '--timeout', '--no-preload']],
    [serve, ['--timeout']],
    [checkModel, []],
    [doctor, []],
  ]) {
    it(`are offered by ${command.name()} only where it honours them`, () => {
      const offered = all.filter((flag) => command.options.some(({ long }) => long === flag));
      assert.deepEqual(offered, honoured);
    });
  }
});

describe('a flag whose value was forgotten', () => {
  for (const [flag, next] of Object.entries({ '--out': '-h', '--seeds': '--json', '--variant': '--zoom=0' })) {
    it(`does not take the next flag for it: ${flag}`, async () => {
      const { code, stderr } = await node(['dist/cli/main.js', 'eval', 'cases.json', flag, next]);
      assert.deepEqual([code, new RegExp(`${flag} .* lacks its value`).test(stderr)], [2, true]);
    });
  }
});
