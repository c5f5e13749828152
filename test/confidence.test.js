// The values are worked by the rule in docs/method.md, with the tokens that keep the click listed by hand.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import sharp from 'sharp';
import { confidenceOf } from '../dist/guidance/doubt.js';
import { formOf } from '../dist/options/answer.js';
import { fixture, ROOT } from './support/files.js';
import { goldenCase } from './support/golden.js';
import { byPass, scene } from './support/scenes.js';
import { answerOf, flat, RED, scripted, withTiny } from './support/tiny.js';

const DIGITS = '0123456789';
/** For each step of an answer, the tokens that shift its click by 12 px at most, where a unit is a pixel. */
const HARMLESS = {
  // '79, 176]' at 0.68, for an 8 would be the next ten.
  paper: ['78', DIGITS, ',', `${DIGITS} `, '1', '678', DIGITS, ']'],
  // '199, 53]', where the first digit is as likely a 2.
  moved: ['1', '89', DIGITS, ',', `${DIGITS} `, '456', DIGITS, ']'],
  // '169, 49]', where both tens are open, and harmless.
  'encoder-two-seeds': ['1', '567', DIGITS, ',', `${DIGITS} `, '345', DIGITS, ']'],
};

const mass = (candidates) => candidates.reduce((sum, { logProbs: [main] }) => sum + Math.exp(main), 0);

function chanceOf(harmless, steps) {
  assert.equal(steps.length, harmless.length);
  const kept = ({ candidates }, i) => mass(candidates.filter(({ token }) => harmless[i].includes(token)));
  return steps.reduce((chance, step, i) => (chance * kept(step, i)) / mass(step.candidates), 1);
}

const assertNear = (actual, expected, within) =>
  assert.ok(Math.abs(actual - expected) <= within, `${actual} is not ${expected}`);

describe('confidence', () => {
  for (const [name, harmless] of Object.entries(HARMLESS)) {
    it(`${name}: is the chance in Transformers that no step shifts the click`, async () => {
      const { image, target, guidance, steps } = goldenCase(name);
      const options = { guidance, zoom: 0, sampler: scripted(answerOf({ steps })) };
      const { confidence } = await withTiny({}, (locator) => locator.locate(image, target, options));
      assertNear(confidence, chanceOf(harmless, steps), 0.01);
    });
  }

  it('strong: is next to nothing, for guidance has led it where the main route in Transformers would not go', async () => {
    const { image, target, guidance, steps } = goldenCase('strong');
    const chosen = steps.map(({ token, candidates }) => candidates.find((each) => each.token === token).logProbs[0]);
    assert.ok(Math.min(...chosen) < -20);
    const options = { guidance, zoom: 0, sampler: scripted(answerOf({ steps })) };
    const { confidence } = await withTiny({}, (locator) => locator.locate(image, target, options));
    assert.ok(confidence < 1e-6, `${confidence}`);
  });

  it("measures a shift in the image's pixels, so the next ten of a halved view is a doubt", async () => {
    const image = scene(560, 280, { red: [280, 100, 400, 140] });
    const options = { zoom: 0, sampler: scripted('169, 59]') };
    const found = await withTiny({ maxImageTokens: 50 }, (locator) => locator.locate(image, RED.target, options));
    // A last digit may be out by 6. Two digits of y leave no choice of a third.
    const harmless = ['1', '6', '3456789', `${DIGITS} `, '5', '3456789', ']'];
    assertNear(found.confidence, chanceOf(harmless, found.steps), 1e-9);
    assert.ok(found.confidence > 0.05 && found.confidence < 0.8, `${found.confidence}`);
  });

  it("takes Qwen3-VL's units for thousandths of the image", async () => {
    const files = { model: fixture('qwen3/model.gguf'), projector: fixture('qwen3/mmproj.gguf'), minImageTokens: 0 };
    const options = { sampler: scripted('555,555]') };
    const found = await withTiny(files, (locator) => locator.locate(flat(96, 32), 'it', options));
    // A hundred is 9.6 px across and 3.2 px down.
    const harmless = ['456', DIGITS, DIGITS, ',', '2345678 ', DIGITS, DIGITS, ']'];
    // Random weights put little on the answer's form.
    const masses = found.steps.map(({ candidates }) => mass(candidates));
    const onForm = Math.min(masses[0], masses.reduce((sum, each) => sum + each) / masses.length);
    assertNear(found.confidence / chanceOf(harmless, found.steps), 2 * onForm, 1e-9);
  });

  it("is the last pass's, divided by 1 + moved / 50", async () => {
    // The first pass points at (400, 200), so that the second is shown the very view that Transformers saw.
    const { image, target, steps } = goldenCase('encoder-two-seeds');
    const margins = { left: 218, right: 146, top: 102, bottom: 94, background: 'white' };
    const page = await sharp(image).extend(margins).toBuffer();
    const options = { zoom: 1, sampler: byPass('200, 100]', '169, 49]') };
    const found = await withTiny({ maxImageTokens: 91 }, (locator) => locator.locate(page, target, options));
    assert.deepEqual(found.passes[1], { window: { x: 218, y: 102, width: 364, height: 196 }, x: 387, y: 151 });
    assertNear(found.confidence, chanceOf(HARMLESS['encoder-two-seeds'], steps) / (1 + Math.hypot(13, 49) / 50), 0.005);
  });
});

describe('confidence, where a chosen token is one that the main route rules out', () => {
  const LOOK = { scale: { x: 1, y: 1 }, range: { width: 1000, height: 1000 } };

  /** The model is sure of each token of `text`, except the one `at` that place, where it wants `rival`. */
  function confidenceWith(text, at, rival, logProb) {
    const steps = [...text].map((token, i) => {
      const doubted = [
        { token, logProbs: [logProb] },
        ...(rival ? [{ token: rival, logProbs: [Math.log1p(-Math.exp(logProb))] }] : []),
      ];
      return { text: text.slice(0, i), token, candidates: i === at ? doubted : [{ token, logProbs: [0] }] };
    });
    return confidenceOf({ form: formOf('['), text, steps }, LOOK, 0);
  }

  for (const [what, text, at, rival] of [
    ['a first digit', '345, 678]', 0, '4'],
    ['a ten beside the likely one', '345, 678]', 1, '5'],
    ['a last digit', '345, 678]', 7, '9'],
    ['a digit in place of the space', '345,678]', 4, ' '],
    ['a space in place of a digit', '345, 678]', 4, '6'],
    ['a comma', '34, 678]', 2, '5'],
    ['a closing bracket', '345, 67]', 7, '8'],
    ['a digit, where the model wants nothing that the form allows', '345, 678]', 6, undefined],
  ]) {
    it(`is next to nothing for ${what}`, () => assert.ok(confidenceWith(text, at, rival, -20) < 1e-6));
  }

  it('is whole for a harmless token of over 1%, and shrinks in proportion under that', () => {
    const withShare = (share) => confidenceWith('345, 678]', 7, '9', Math.log(share));
    assertNear(withShare(0.011), 1, 1e-9);
    assertNear(withShare(0.005), 0.5, 1e-9);
  });

  it('is next to nothing when strong guidance has led the tiny model astray', async () => {
    const page = join(ROOT, 'deps/pages/settings.png');
    const options = { guidance: { alpha: 1.5 }, zoom: 0 };
    const { steps, confidence } = await withTiny({}, (locator) => locator.locate(page, 'the green button', options));
    const chosen = steps.map(({ token, candidates }) => candidates.find((each) => each.token === token).logProbs[0]);
    assert.ok(Math.min(...chosen) < -20);
    assert.ok(confidence < 1e-6, `${confidence}`);
  });

  it("is next to nothing when a caller's sampler leaves out the space that the model insists on", async () => {
    const image = scene(448, 252, { red: [200, 100, 290, 140] });
    const sampler = ({ candidates }) =>
      candidates.filter(({ token }) => token !== ' ').reduce((a, b) => (b.logProbs[0] > a.logProbs[0] ? b : a));
    const { confidence } = await withTiny({}, (locator) => locator.locate(image, RED.target, { sampler }));
    assert.ok(confidence < 1e-6, `${confidence}`);
  });
});
