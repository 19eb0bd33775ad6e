// Values of the API as people read them.

const digits = (value) => value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);

const unitOf = (us) => (us < 999.5 ? [1, 'µs'] : us < 999.5e3 ? [1e3, 'ms'] : [1e6, 's']);

function timeText(us) {
  const [scale, unit] = unitOf(us);
  return `${digits(us / scale)}\u00a0${unit}`;
}

// A round number, in the unit that suits the largest on its axis.
function tickText(us, largest) {
  const [scale, unit] = unitOf(largest);
  return us === 0 ? '0' : `${Number((us / scale).toPrecision(6))}\u00a0${unit}`;
}

const rangeText = (times) => `from ${timeText(lowest(times))} to ${timeText(highest(times))}`;

const ratioText = (ratio) => `${digits(ratio)}×`;

const whole = (number) => Number(number).toLocaleString('en');

const counted = (count, noun) => `${whole(count)} ${noun}${Number(count) === 1 ? '' : 's'}`;

const enumText = (name) => String(name).toLowerCase().replaceAll('_', ' ');

const dateText = (time) =>
  new Date(time).toLocaleString(undefined, {dateStyle: 'medium', timeStyle: 'short'});

// As the command line and the trace have it: "16x8x1 subgroup=32 tile=4".
function labelOf(choice) {
  const constants = Object.keys(choice.constants).sort();
  return [
    choice.local.join('x'),
    ...(choice.subgroup ? [`subgroup=${choice.subgroup}`] : []),
    ...constants.map((name) => `${name}=${choice.constants[name]}`),
  ].join(' ');
}

const isRight = (candidate) => ['BEST', 'TIED', 'MEASURED'].includes(candidate.status);

// 0 for a candidate whose time would only mislead.
const shownTime = (candidate) =>
  (isRight(candidate) || candidate.status === 'SCREENED' ? candidate.time_us : 0);

// Time, ratio to the best and status, as three texts that may be empty.
function resultOf(candidate, job) {
  const time = shownTime(candidate);
  const about = candidate.status === 'SCREENED' ? '~' : '';
  const baseline = labelOf(candidate) === labelOf(job.baseline) ? ', baseline' : '';
  return [
    time ? about + timeText(time) : '',
    time ? about + ratioText(time / job.best.time_us) : '',
    enumText(candidate.status) + baseline,
  ];
}

// The class that gives a candidate its colour in every chart.
function roleOf(label, job) {
  return label === labelOf(job.best) ? 'best' : label === labelOf(job.baseline) ? 'baseline' : 'other';
}
