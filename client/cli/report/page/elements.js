// Builds the page from nodes. A string is always a text node, so no name can become markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) node.addEventListener(name.slice(2), value);
    else if (value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

// `tag` may have classes, as in 'div.card.wide'. Children that are false or empty are left out.
function html(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split('.');
  const node = document.createElement(name);
  node.classList.add(...classes.filter(Boolean));
  return fill(node, attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);
}

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

const percent = (share) => `${(100 * share).toFixed(3)}%`;

const aside = (...children) => html('p.aside', {}, children);

function card(id, title, ...children) {
  return html('section.card', {id}, html('h2', {}, title), children);
}

// A heading that starts with '>' aligns its column to the right. A wide table scrolls on its own.
function table(headings, rows) {
  const cell = (tag, column, content) =>
    html(`${tag}.${headings[column].startsWith('>') ? 'number' : ''}`, {}, content);
  return html('div.scrolls', {}, html('table', {},
    html('thead', {}, html('tr', {}, headings.map((text, i) => cell('th', i, text.replace('>', ''))))),
    html('tbody', {}, rows.map((row) => html('tr', {}, row.map((each, i) => cell('td', i, each)))))));
}

// A table of the first rows, with a button for more. `cellsOf` is called only for those shown.
function longTable(headings, items, cellsOf) {
  const holder = html('div');
  const show = (count) => refill(holder,
    table(headings, items.slice(0, count).map(cellsOf)),
    count < items.length && html('button.more', {onclick: () => show(4 * count)},
      `Show more of the other ${whole(items.length - count)}`));
  return show(100);
}

// About `count` round numbers between the two.
function ticks(low, high, count) {
  const rough = (high - low) / count;
  if (!(rough > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const values = [];
  for (let i = Math.ceil(low / step); i * step <= high; ++i) values.push(i * step);
  return values;
}

// The labels under a chart whose width stands for `low` to `high` microseconds.
function timeAxis(low, high, count = 5) {
  return html('div.axis', {}, ticks(low, high, count).map((us) =>
    html('span', {style: `left:${percent((us - low) / (high - low))}`}, tickText(us, high))));
}

const lowest = (numbers) => numbers.reduce((a, b) => Math.min(a, b), Infinity);
const highest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), -Infinity);
