// What a reader cannot see on a page of the book, as a list of faults. test_book.py runs this in the browser.
async isDesktop => {
  const article = document.querySelector("article, .bd-search-container"), faults = [];
  const LEGIBLE = 0.75; // of the size at which a figure is meant to be read, which is half that of its PNG
  const SENTENCE = 50, NARROW = 100; // characters, and the pixels of about two words

  for (const fold of article.querySelectorAll("details")) fold.open = true;
  await window.MathJax?.startup?.promise;
  await document.fonts.ready;

  // The sidebars slide when the screen changes, and fit.js follows a frame or two later. Measure the page at rest.
  const willStop = animation => animation.playState === "running" && animation.effect.getTiming().iterations < Infinity;
  let framesAtRest = 0;
  while (framesAtRest < 3) {
    await new Promise(requestAnimationFrame);
    framesAtRest = document.getAnimations().some(willStop) ? 0 : framesAtRest + 1;
  }

  const report = (fault, text) => faults.push(`${fault}: ${text.trim().replace(/\s+/g, " ").slice(0, 60)}`);
  const isShown = (element, name) => element?.classList.contains(name) && element.checkVisibility();
  const screen = document.documentElement.clientWidth;
  const edgeFor = box => box.closest(".full-width") ? screen : Math.min(screen, article.getBoundingClientRect().right);
  if (document.documentElement.scrollWidth > screen) report("wider than the screen", document.title);

  // The theme cuts off what sticks out, so the page's own width does not tell.
  const scrolls = box => ["auto", "scroll"].includes(getComputedStyle(box).overflowX);
  function inspect(box) {
    if (box.matches("mjx-assistive-mml, script, style, .headerlink") || !box.checkVisibility()) return;
    if (box.getBoundingClientRect().right > edgeFor(box) + 1) return report("cut off", box.textContent || box.tagName);
    const isTooNarrow = box.scrollWidth > box.clientWidth + 1 && box.clientWidth > 0;
    if (isTooNarrow && scrolls(box)) {
      if (!isShown(box.previousElementSibling, "scroll-sign")) report("scrolls without a sign", box.textContent);
      if (isDesktop && box.querySelector("table")) report("hides columns on a desktop", box.textContent);
    } else if (isTooNarrow && box.getBoundingClientRect().left + box.scrollWidth > screen && !box.children.length) {
      report("cut off", box.textContent);
    } else {
      for (const child of box.children) inspect(child);
    }
  }
  for (const child of article.children) inspect(child);

  for (const cell of article.querySelectorAll("td")) {
    const isSentence = cell.textContent.length > SENTENCE && cell.checkVisibility();
    if (isSentence && cell.offsetWidth < NARROW) report("a sentence in a narrow column", cell.textContent);
  }

  const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT), value = new Range();
  while (texts.nextNode()) {
    const text = texts.currentNode, found = text.data.match(/\d%? ± \d|\([-+\d.%]+ to [-+\d.%]+\)/);
    if (!found || !text.parentElement.closest("td")) continue;
    value.setStart(text, found.index);
    value.setEnd(text, found.index + found[0].length);
    if (value.getClientRects().length > 1) report("a value on two lines", found[0]);
  }

  for (const image of article.querySelectorAll("img")) {
    const isSmall = image.width < LEGIBLE * image.naturalWidth / 2;
    if (isSmall && !isShown(image.nextElementSibling, "open-figure")) report("small, and does not open", image.src.split("/").pop());
  }
  return faults;
}
