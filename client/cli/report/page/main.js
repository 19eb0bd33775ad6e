// Shows the pin that the address names, or else the list. A report of one pin has no list.

const dataOf = (id) => JSON.parse(document.getElementById(id)?.textContent ?? 'null');

const pins = dataOf('data');
// Kept, so that coming back finds the search as it was left.
let overview = null;

function route() {
  const row = pins.length === 1 ? pins[0] : pins.find(({id}) => location.hash === `#pin-${id}`);
  document.title = `${row ? row.name : counted(pins.length, 'pin')} · wgtune`;
  refill(document.querySelector('main'),
    row ? pinView(row, dataOf(`data-${row.id}`), pins.length > 1) : (overview ??= pinList(pins)));
  if (row) scrollTo(0, 0);
}

addEventListener('hashchange', route);
route();
