// The landscape: a heat map over the first two dimensions that vary, or bars over the only one.

// The upper ends of the bands of colour, as ratios to the best time.
const HEAT_BANDS = [1.02, 1.05, 1.1, 1.25, 1.5, 2, 4, Infinity];

const MARKS = {
  BEST: ['★', 'best'],
  TIED: ['=', 'tied'],
  SCREENED: ['~', 'estimate'],
  SKIPPED: ['·', 'not run'],
  PENDING: ['·', 'not run'],
  WRONG: ['✕', 'wrong output'],
  ILLEGAL: ['–', 'illegal'],
  FAILED: ['!', 'failed'],
};

function varyingDimensions(candidates) {
  const all = [
    ...['x', 'y', 'z'].map((axis, i) => ({name: `local_${axis}`, of: (each) => each.local[i]})),
    {name: 'subgroup', of: (each) => each.subgroup},
    ...Object.keys(candidates[0].constants).sort()
      .map((name) => ({name, of: (each) => Number(each.constants[name])})),
  ];
  return all.filter((dimension) => valuesAlong(dimension, candidates).length > 1);
}

const valuesAlong = (dimension, candidates) =>
  [...new Set(candidates.map(dimension.of))].sort((a, b) => a - b);

function heatClasses(candidate, job) {
  const ratio = shownTime(candidate) / job.best.time_us;
  const heat = ratio ? `heat${HEAT_BANDS.findIndex((end) => ratio <= end)}` : 'untimed';
  return `${heat}.${roleOf(labelOf(candidate), job)}.is-${enumText(candidate.status)}`;
}

function heatGrid(shown, [across, down], job, describe) {
  const [columns, rows] = [valuesAlong(across, shown), valuesAlong(down, shown)];
  const cell = (candidate) => {
    const ratio = shownTime(candidate) / job.best.time_us;
    const area = `${rows.indexOf(down.of(candidate)) + 2}/${columns.indexOf(across.of(candidate)) + 2}`;
    return html(`div.cell.${heatClasses(candidate, job)}`,
      {style: `grid-area:${area}`, onpointerenter: () => describe(candidate)},
      MARKS[candidate.status] && html('b', {}, MARKS[candidate.status][0]),
      ratio > 0 && html('span', {}, digits(ratio)));
  };
  return html('div.scrolls', {},
    html(`div.grid.${columns.length > 13 ? 'dense' : ''}`, {
      style: `--columns:${columns.length}`,
      role: 'img',
      'aria-label': 'Heat map. The table of all candidates has the same figures.',
    },
    columns.map((value, i) => html('div.across', {style: `grid-area:1/${i + 2}`}, value)),
    rows.map((value, i) => [
      html('div.down', {style: `grid-area:${i + 2}/1`}, value),
      html('div.guide', {style: `grid-area:${i + 2}/2/auto/-1`}),
    ]),
    shown.map(cell)));
}

function heatBars(shown, [dimension], job, describe) {
  // One hopeless size must not flatten the differences between the rest.
  const longest = Math.min(highest(shown.map(shownTime)), 4 * job.best.time_us);
  return html('div.bars', {}, [...shown].sort((a, b) => dimension.of(a) - dimension.of(b)).map((each) => {
    const time = shownTime(each);
    return html('div.bar', {onpointerenter: () => describe(each)},
      html('div.down', {}, dimension.of(each)),
      html('div', {}, html(`div.cell.${heatClasses(each, job)}.${time > longest ? 'cut' : ''}`,
        {style: `width:${percent(Math.min(time / longest, 1))}`},
        MARKS[each.status] && html('b', {}, MARKS[each.status][0]))),
      html('div.number', {}, resultOf(each, job)[0]));
  }));
}

function heatLegend(shown, job) {
  const marks = new Map(shown.map((each) => MARKS[each.status]).filter(Boolean));
  const baseline = labelOf(job.baseline);
  const drawn = shown.some((each) => labelOf(each) === baseline);
  return html('div.legend', {},
    html('div.scale', {}, HEAT_BANDS.map((end, i) =>
      html(`span.heat${i}`, {}, end < Infinity ? `≤${end}` : 'more'))),
    [...marks].map(([mark, meaning]) => html('span', {}, html('b', {}, mark), ` ${meaning}`)),
    html('span', {}, html('i.ring'), baseline === labelOf(job.best) ? ' the best is the baseline'
      : drawn ? ' baseline' : ' the baseline is off this slice'));
}

function landscapeCard(job) {
  const dimensions = varyingDimensions(job.candidates);
  if (dimensions.length === 0) return card('landscape', 'Landscape', aside('The job had one candidate.'));
  const axes = dimensions.slice(0, 2);
  const held = new Map(dimensions.slice(2).map((each) => [each, each.of(job.best)]));
  const picture = html('div');
  const readout = html('p.readout');
  const describe = (candidate) => refill(readout, html('strong', {}, labelOf(candidate)), ' ',
    [...resultOf(candidate, job), candidate.reason].filter(Boolean).join(' · '));
  const draw = () => {
    const shown = job.candidates.filter((each) =>
      [...held].every(([dimension, value]) => dimension.of(each) === value));
    refill(picture, shown.length === 0 ? aside('The job tried nothing in this slice.')
      : [(axes.length === 1 ? heatBars : heatGrid)(shown, axes, job, describe), heatLegend(shown, job)]);
  };
  const chooser = ([dimension, best]) => html('label', {}, `${dimension.name} `,
    html('select', {
      onchange: (event) => {
        held.set(dimension, Number(event.target.value));
        draw();
      },
    }, valuesAlong(dimension, job.candidates).map((value) =>
      html('option', {value, selected: value === best}, value === best ? `${value} ★` : value))));
  draw();
  describe(job.best);
  return card('landscape', 'Landscape',
    aside(axes.length === 1 ? `Time by ${axes[0].name}. Shorter is faster.`
      : `Time relative to the best, by ${axes[0].name} (across) and ${axes[1].name} (down).`),
    held.size > 0 && html('div.choosers', {}, [...held].map(chooser)), picture, readout);
}
