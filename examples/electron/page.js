// The page knows nothing of vpsg. It only reports the clicks that reach it.
for (const button of document.querySelectorAll('button')) {
  button.addEventListener('click', () => {
    /** @type {HTMLElement} */ (document.querySelector('output')).textContent = `Clicked ${button.id}`;
  });
}
