const { ipcRenderer } = require('electron');

addEventListener('submit', async (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const [input, status, mark] = /** @type {[HTMLInputElement, HTMLElement, HTMLElement]} */ (
    ['input', 'output', '#mark'].map((selector) => document.querySelector(selector))
  );
  mark.hidden = true;
  status.textContent = 'Looking';
  try {
    const point = await ipcRenderer.invoke('click', input.value);
    mark.hidden = !point;
    if (point) mark.style.translate = `${point.x}px ${point.y}px`;
    if (status.textContent === 'Looking') status.textContent = point ? 'Marked' : 'Not there';
  } catch (error) {
    status.textContent = String(error);
  }
});
