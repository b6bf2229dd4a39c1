// Fit figures and tables to the screen. What still does not fit says so: a figure offers to open large, and whatever
// scrolls sideways has a sign.
(() => {
  const PRINT_SCALE = 2; // a figure's PNG has twice the pixels at which it is meant to be read
  const LEGIBLE = 0.8; // below this share of that size, its labels are under 10 pixels high
  const PHONE = 350, TEXT_COLUMN = 580; // a table that needs more pixels than these is cramped there
  const SENTENCE = 15; // a table of sentences has more characters than this in its average cell
  const LONG_SENTENCE = 40; // with more than this, a phone has room for only two columns
  const SCROLLERS = ".pst-scrollable-table-container, .output, pre, div.math";
  const NUMBER = String.raw`[-+−]?\d[\d.,]*%?`;
  const VALUE = new RegExp([ // what reads as one value, and so must stay on one line of a table
    `${NUMBER} (?:± ${NUMBER}|m?s\\b|µs)`,
    `\\(${NUMBER} (?:to ${NUMBER}|or more|or less)\\)`,
    `at (?:least|most) ${NUMBER}`,
    `\\S{1,3} = (?:${NUMBER}|r⁻)`,
    "[CD]-FUSEᴿ?",
  ].join("|"), "g");

  function element(tag, className, text = "") {
    return Object.assign(document.createElement(tag), {className, textContent: text});
  }

  function openLarge(image) {
    const dialog = element("dialog", "large-figure"), close = element("button", "", "Close");
    const bar = element("header", "", "Scroll to see all of it."), view = element("div", "");
    const large = Object.assign(new Image(image.naturalWidth / PRINT_SCALE), {src: image.src, alt: image.alt});
    bar.append(close);
    view.append(large);
    dialog.append(bar, view);
    close.onclick = () => dialog.close();
    dialog.onclose = () => dialog.remove();
    dialog.onkeydown = event => event.stopPropagation(); // the book turns its pages with the arrow keys
    document.body.append(dialog);
    dialog.showModal();
  }

  for (const image of document.querySelectorAll("article img")) {
    const button = element("button", "open-figure", "Open the figure large");
    const update = () => button.hidden = image.width >= LEGIBLE * image.naturalWidth / PRINT_SCALE;
    image.onclick = button.onclick = () => openLarge(image);
    image.after(button);
    image.addEventListener("load", update);
    new ResizeObserver(update).observe(image);
    update();
  }

  function leastWidth(table) {
    const fold = table.closest("details:not([open])");
    table.style.width = "min-content";
    fold?.toggleAttribute("open");
    const width = table.offsetWidth;
    fold?.toggleAttribute("open");
    table.style.width = "";
    return width;
  }

  function keepValuesWhole(table) {
    const texts = [...table.querySelectorAll("th, td, :is(th, td) > :is(p, strong), p > strong")]
      .flatMap(cell => [...cell.childNodes])
      .filter(node => node.nodeType === Node.TEXT_NODE);
    for (const text of texts) {
      for (const found of [...text.data.matchAll(VALUE)].reverse()) {
        const value = text.splitText(found.index);
        value.splitText(found[0].length);
        value.replaceWith(element("span", "unbroken", found[0]));
      }
    }
  }

  // On a phone, book.css sets each row of such a table as a paragraph, with the columns' names before its cells.
  function nameCells(table) {
    const names = [...table.tHead.rows[0].cells].map(cell => cell.textContent.trim());
    for (const cell of table.querySelectorAll("td")) {
      if (cell.textContent.trim()) cell.dataset.column = names[cell.cellIndex];
    }
    table.classList.add("stacked");
  }

  for (const table of document.querySelectorAll("article table:has(thead)")) {
    keepValuesWhole(table);
    for (const next of table.querySelectorAll(".verdict ~ .verdict")) next.before(element("br", ""));
    const width = leastWidth(table);
    const cellLength = table.textContent.length / table.querySelectorAll("td, th").length;
    const isCramped = width > PHONE || (table.tHead.rows[0].cells.length > 2 && cellLength > LONG_SENTENCE);
    const frame = table.closest(".cell") ?? table.parentElement;
    if (width > TEXT_COLUMN) frame.classList.add("full-width"); // beside this, the theme folds the page's contents
    if (isCramped && cellLength > SENTENCE) nameCells(table);
    for (const cell of table.querySelectorAll("td")) {
      cell.classList.toggle("sentence", cell.textContent.length > LONG_SENTENCE);
    }
  }

  // The content is watched as well as its box, since a formula gets its width only when it is typeset.
  for (const box of document.querySelectorAll(`article :is(${SCROLLERS})`)) {
    const sign = element("div", "scroll-sign", "Scroll sideways for the rest");
    const update = () => sign.hidden = box.scrollWidth <= box.clientWidth + 1;
    const sizes = new ResizeObserver(() => requestAnimationFrame(update));
    box.before(sign);
    for (const watched of [box, ...box.querySelectorAll(":scope > table")]) sizes.observe(watched);
    new MutationObserver(update).observe(box, {childList: true});
    update();
  }
})();
