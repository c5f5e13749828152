// The very view and prompt tokens that vpsg would use, for stock llama.cpp to read.
import { hostInProcess } from '#lib/engine/host.js';
import { Runtime } from '#lib/engine/runtime.js';
import { viewOf } from '#lib/image/geometry.js';
import { stretch, type View } from '#lib/image/view.js';
import { type PromptTokens, tokenizePrompt } from '#lib/models/prompt.js';
import { openSettings } from '#lib/open-options.js';
import { type Scene, screenshot, TARGETS } from './scene.js';

export interface Inputs extends PromptTokens {
  view: View;
}

export async function inputsOf({ model, projector, width, height }: Scene): Promise<Inputs> {
  const settings = openSettings({ model, projector, device: 'cpu', exactWeights: true });
  const runtime = await Runtime.open(settings, hostInProcess);
  const { cell, prompt, range } = runtime.profile;
  if (range) throw new RangeError('The benchmark takes a Qwen2.5-VL model.');
  const image = { ...(await screenshot({ width, height })), stride: 3 * width };
  const view = await stretch(image, { x: 0, y: 0, width, height }, viewOf(image, cell, 32_768), cell);
  const values = { width: view.width, height: view.height, target: TARGETS[0] };
  const tokens = await tokenizePrompt(prompt, values, await runtime.engine(new AbortController().signal));
  await runtime.close();
  return { view, ...tokens };
}
