// The search over time: each timing, the best so far, and what the GPU and the compilers did.

function progressPlot(trace, job, x, endMs) {
  const ends = (round) => round.start_ms + round.duration_ms;
  const leads = trace.rounds.filter((round) => 'leader' in round && round.leader_us > 0);
  const timings = trace.rounds.flatMap((round) => round.times_us.map((us, i) =>
    ({us, ms: ends(round), label: trace.candidates[round.candidates[i]]})));
  const anchors = [job.best.time_us, job.baseline.time_us, ...leads.map((round) => round.leader_us)];
  // A first, cold run may be far slower than all that follow.
  const [low, high] = [0.9 * lowest(anchors), 1.25 * Math.min(highest(anchors), 2 * job.baseline.time_us)];
  const y = (us) => percent(1 - (Math.min(us, high) - low) / (high - low));
  const inside = timings.filter(({us}) => us >= low && us <= high);
  const stride = Math.ceil(inside.length / 2000);
  const line = (name, x1, y1, x2, y2) => svg('line', {class: name, x1, y1, x2, y2});
  return svg('svg', {class: 'plot', role: 'img', 'aria-label': 'The best time so far, as the job ran'},
    ticks(low, high, 4).map((us) => [
      line('rule', 0, y(us), '100%', y(us)),
      svg('text', {x: -6, y: y(us), dy: 4}, tickText(us, high)),
    ]),
    inside.filter((_, i) => i % stride === 0).map(({us, ms, label}) =>
      svg('circle', {class: `sample ${roleOf(label, job)}`, cx: x(ms), cy: y(us), r: 2.5},
        svg('title', {}, `${label}: ${timeText(us)}`))),
    leads.map((round, i) => {
      const next = leads[i + 1];
      const [from, to, level] = [x(ends(round)), x(next ? ends(next) : endMs), y(round.leader_us)];
      return [line('lead', from, level, to, level), next && line('lead', to, level, to, y(next.leader_us))];
    }));
}

function progressLanes(trace, x, width) {
  const span = (name, {start_ms, duration_ms}, y, height, title) =>
    svg('rect', {class: name, x: x(start_ms), y, width: width(duration_ms), height},
      svg('title', {}, `${title}: ${timeText(1e3 * duration_ms)}`));
  const threads = 1 + Math.max(0, highest(trace.compiles.map((each) => each.thread)));
  const pitch = Math.min(8, 40 / threads);
  return svg('svg', {height: 20 + Math.max(pitch * threads, 12), role: 'img',
    'aria-label': 'GPU rounds and compiles'},
  svg('text', {x: -6, y: 12}, 'GPU'),
  trace.rounds.map((round) => span(`round-${enumText(round.kind)}`, round, 2, 12,
    `${enumText(round.kind)}, ${counted(round.candidates.length, 'candidate')}`)),
  svg('text', {x: -6, y: 22 + pitch * threads / 2}, 'compile'),
  trace.compiles.map((each) =>
    span('compile', each, 18 + pitch * each.thread, 0.8 * pitch, trace.candidates[each.candidate])));
}

function progressCard(job, trace) {
  if (trace.rounds.length === 0) return card('progress', 'Search', aside('The job has no trace.'));
  const spans = [...trace.rounds, ...trace.compiles];
  // Time in the queue is left out.
  const startMs = lowest(spans.map((each) => each.start_ms));
  const endMs = highest(spans.map((each) => each.start_ms + each.duration_ms));
  const x = (ms) => percent((ms - startMs) / (endMs - startMs));
  const width = (ms) => percent(Math.max(ms / (endMs - startMs), 0.003));
  const found = trace.rounds.find((round) => trace.candidates[round.leader] === labelOf(job.best));
  const kinds = new Set(trace.rounds.map((round) => enumText(round.kind)));
  return card('progress', 'Search',
    aside(`${counted(trace.compiles.length, 'compile')} and ${counted(trace.rounds.length, 'GPU round')}`,
      found ? `; the winner first led after ${timeText(1e3 * (found.start_ms + found.duration_ms - startMs))}.`
        : '.',
      trace.omitted > 0 && ` Another ${whole(trace.omitted)} are left out.`),
    html('div.over-time', {}, progressPlot(trace, job, x, endMs), progressLanes(trace, x, width),
      timeAxis(0, 1e3 * (endMs - startMs))),
    html('div.legend', {}, html('span', {}, html('i.line'), ' best so far'),
      [...kinds].map((kind) => html('span', {}, html(`i.round-${kind}`), ` ${kind}`))));
}
