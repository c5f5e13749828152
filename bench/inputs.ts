// The very view and prompt tokens that vpsg would use, for stock llama.cpp to read.
import { Engine, type View } from '../dist/engine/engine.js';
import { viewOf } from '../dist/image/geometry.js';
import { findPair } from '../dist/models/pair.js';
import { type PromptTokens, tokenizePrompt } from '../dist/models/prompt.js';
import { openSettings } from '../dist/options.js';
import { type Scene, screenshot, TARGETS } from './scene.js';

export interface Inputs extends PromptTokens {
  view: View;
}

export async function inputsOf({ model, projector, width, height }: Scene): Promise<Inputs> {
  const { profile } = await findPair(model, projector);
  const settings = openSettings({ model, projector, device: 'cpu', exactWeights: true });
  const engine = await Engine.load({ ...settings, projector }, new AbortController().signal);
  const image = { ...(await screenshot({ width, height })), stride: 3 * width };
  const view = await engine.stretch(image, viewOf(image, profile.cell, 32_768), profile.cell);
  const values = { width: view.width, height: view.height, target: TARGETS[0] };
  const tokens = await tokenizePrompt(profile.prompt, values, engine);
  await engine.unload();
  return { view, ...tokens };
}
