// Lists a page's faults of layout, as the browser's own fonts produce them.
(() => {
  const problems = [];
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  all("details").forEach((details) => (details.open = true));

  for (const box of [document.documentElement, ...all(".table, pre")]) {
    if (box.scrollWidth > box.clientWidth + 1) {
      problems.push(`sideways scroll: ${box.scrollWidth} px in ${box.clientWidth}: ${box.innerText.slice(0, 60)}`);
    }
  }
  for (const link of all('a[href^="#"]')) {
    if (!document.getElementById(link.hash.slice(1))) problems.push(`dead link: ${link.hash}`);
  }
  for (const svg of all("svg[role=img]").filter((svg) => svg.checkVisibility())) {
    const frame = svg.getBoundingClientRect();
    const texts = all("text", svg).map((text) => ({ words: text.textContent, box: text.getBoundingClientRect() }));
    texts.forEach(({ words, box }, i) => {
      if (box.left < frame.left - 1 || box.right > frame.right + 1 || box.top < frame.top - 2 || box.bottom > frame.bottom + 2) {
        problems.push(`label cut off: ${words}`);
      }
      for (const other of texts.slice(0, i)) {
        const across = Math.min(box.right, other.box.right) - Math.max(box.left, other.box.left);
        const down = Math.min(box.bottom, other.box.bottom) - Math.max(box.top, other.box.top);
        // A line's box is taller than its letters.
        if (across > 1 && down > box.height / 4) problems.push(`labels collide: ${words} and ${other.words}`);
      }
    });
  }
  return problems;
})();
