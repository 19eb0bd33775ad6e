// Every pin of the report, to search and sort.

const ORDERS = {
  newest: (a, b) => b.id - a.id,
  'largest gain': (a, b) => b.gain - a.gain,
  slowest: (a, b) => b.time_us - a.time_us,
  name: (a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : a.id - b.id),
};

function pinList(rows) {
  const found = html('div');
  const search = html('input', {type: 'search', placeholder: 'Name, size or state', 'aria-label': 'Search', oninput: list});
  const order = html('select', {'aria-label': 'Order', onchange: list},
    Object.keys(ORDERS).map((name) => html('option', {}, name)));
  const texts = rows.map((row) => `${row.name} ${row.problem} ${row.choice} ${row.state}`.toLowerCase());

  function list() {
    const words = search.value.toLowerCase().split(' ');
    const matching = rows.filter((_, i) => words.every((word) => texts[i].includes(word)));
    refill(found, matching.length === 0 ? aside('No pin matches.')
      : longTable(['Name', '>Gain', 'Pin', '>Time', 'Problem', 'State'], matching.sort(ORDERS[order.value]),
        (row) => [html('a', {href: `#pin-${row.id}`}, row.name || `pin ${row.id}`),
          row.gain > 0 && ratioText(row.gain), row.choice, row.time_us > 0 && timeText(row.time_us),
          row.problem, row.state]));
  }
  list();

  const gains = rows.map((row) => row.gain).filter((gain) => gain > 0);
  return [
    html('header', {}, html('div.brand', {}, 'wgtune report'), html('h1', {}, counted(rows.length, 'pin')),
      gains.length > 0 && aside(`Gain over the baseline: median ${ratioText(median(gains))}, ` +
        `at most ${ratioText(highest(gains))}.`)),
    html('section.card', {id: 'pins'}, html('div.choosers', {}, search, order), found),
  ];
}
