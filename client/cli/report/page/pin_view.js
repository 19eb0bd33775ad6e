// One pin: the verdict, then the cards that support it.

const STATE_WARNINGS = {
  stale: 'This pin is stale: the driver has changed, and the baseline is served until it is retuned.',
  unchecked: 'This pin was imported, and the baseline is served until it has been checked.',
  unpinned: 'This pin has been removed, and the baseline is served.',
};

const figure = (name, value, note) =>
  html('div.figure', {}, html('div.name', {}, name), html('div.value', {}, value), aside(note));

// The size large, and the other tuned values small.
function choiceText(label) {
  const [size, ...rest] = label.split(' ');
  return [size, rest.length > 0 && html('small', {}, rest.join(' '))];
}

function verdict(row, job) {
  const pin = figure('Pin', choiceText(row.choice), row.time_us > 0 && `${timeText(row.time_us)} a dispatch`);
  if (!job) return html('div.figures', {}, pin, row.gain > 0 && figure('Gain', ratioText(row.gain)));
  const {gain, baseline} = job;
  const stays = labelOf(job.best) === labelOf(baseline);
  return html('div.figures', {}, pin,
    figure(job.baseline_guessed ? 'Baseline, guessed' : 'Baseline', choiceText(labelOf(baseline)),
      `${timeText(baseline.time_us)} a dispatch`),
    stays ? figure('Gain', 'none', 'nothing beat the baseline beyond the noise')
      : figure('Gain', ratioText(gain.ratio), `${ratioText(gain.low)} to ${ratioText(gain.high)}, ` +
        `${Number((100 * gain.confidence).toPrecision(3))}% confidence`),
    figure('Tuned in', timeText(1e3 * job.wall_ms), `${counted(job.candidates.length, 'candidate')}, ` +
      `${whole(job.candidates.filter(isRight).length)} checked`));
}

function codeBlock(title, text) {
  const code = html('pre', {}, text);
  const copy = async (event) => {
    getSelection().selectAllChildren(code);
    const copied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    event.target.textContent = copied ? 'Copied' : 'Selected';
  };
  return text && [html('h4.with-button', {}, title, html('button', {onclick: copy}, 'Copy')), code];
}

function pasteCard({shader, host, no_lines}) {
  return card('paste', 'Lines to paste', no_lines ? aside(`Unavailable: ${no_lines}.`) : [
    aside('For this problem size and device, in place of your own. Take size and counts together: ' +
      'with another divisor, output stays unwritten.'),
    codeBlock('Shader', shader), codeBlock('Host', host)]);
}

function historyCard({history, dispatches_us: times}) {
  return card('history', 'History',
    times.length > 0 && aside(`The latest ${counted(times.length, 'run')} through the daemon: median ` +
      `${timeText(median(times))}, ${rangeText(times)}.`),
    longTable(['When', 'Event', 'Choice', '>Time', '>Job'], [...history].reverse(), (event) => [
      dateText(event.time), enumText(event.kind), event.candidate && labelOf(event.candidate),
      event.candidate?.time_us > 0 && timeText(event.candidate.time_us), event.job_id || '']));
}

function candidatesCard(job) {
  return html('details.card', {id: 'candidates'},
    html('summary', {}, html('h2', {}, 'All candidates')),
    longTable(['Candidate', '>Time', '>Vs best', 'Status', '>Samples', 'Reason'], job.candidates,
      (each) => [labelOf(each), ...resultOf(each, job), each.samples_us.length || '', each.reason]));
}

// `details` is null for a pin that the report only lists.
function pinView(row, details, linkBack) {
  // The job of an imported pin has no result until it has checked the pin.
  const job = details?.job.best && details.job.baseline && details.job.gain ? details.job : null;
  return [
    html('header', {},
      linkBack ? html('a', {href: '#'}, '← All pins') : html('div.brand', {}, 'wgtune report'),
      html('h1', {}, row.name),
      aside([row.problem, details?.job.device, `pin ${row.id}`, job && dateText(job.submitted)]
        .filter(Boolean).join(' · '))),
    STATE_WARNINGS[row.state] && html('p.warning', {}, STATE_WARNINGS[row.state]),
    verdict(row, job),
    job?.notes.map((note) => aside(`Note: ${note}`)),
    job && html('div.halves.uneven', {}, landscapeCard(job),
      html('div.stack', {}, spreadCard(job, details.trace), progressCard(job, details.trace))),
    details ? [dispatchCard(details), html('div.halves.uneven', {}, pasteCard(details), historyCard(details.pin))]
      : html('p.card', {}, 'This report has charts for its newest pins only. For this one, run ',
        html('code', {}, `wgtune report ${row.id} -o FILE.html`), '.'),
    job && candidatesCard(job),
  ];
}
