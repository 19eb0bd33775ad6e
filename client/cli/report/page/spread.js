// The samples of the final race, a row of dots for each finalist.

function finalistsOf(job, trace) {
  const race = trace.rounds.findLast((round) => round.kind === 'RACE');
  const labels = new Set(race ? race.candidates.map((index) => trace.candidates[index])
    : [labelOf(job.best), labelOf(job.baseline)]);
  return job.candidates.filter((each) => labels.has(labelOf(each)) && isRight(each));
}

function median(samples) {
  const sorted = [...samples].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

// Rows whose medians are far apart get axes of their own, or their dots would shrink to points.
function clustersOf(rows) {
  const clusters = [];
  for (const row of [...rows].sort((a, b) => a.middle - b.middle)) {
    if (!(row.middle <= 1.25 * clusters.at(-1)?.at(-1).middle)) clusters.push([]);
    clusters.at(-1).push(row);
  }
  return clusters;
}

// A stray sample is drawn at the edge, so that it cannot squeeze the rest together.
const edgeOf = (cluster) =>
  Math.min(highest(cluster.flatMap((row) => row.samples)), 1.25 * cluster.at(-1).middle);

function clusterRows(cluster, job) {
  const [fastest, edge] = [lowest(cluster.flatMap((row) => row.samples)), edgeOf(cluster)];
  const margin = 0.05 * (edge - fastest) + 0.005 * edge;
  const [low, high] = [Math.max(0, fastest - margin), edge + margin];
  const x = (us) => percent((Math.min(us, edge) - low) / (high - low));
  const dots = ({label, samples, middle}) => html(`div.finalist.${roleOf(label, job)}`, {},
    html('div.label', {}, label),
    svg('svg', {height: 24, role: 'img', 'aria-label': rangeText(samples)},
      svg('line', {class: 'rule', x1: 0, x2: '100%', y1: 12, y2: 12}),
      samples.map((us, i) => svg('circle',
        {class: us > edge ? 'stray' : 'sample', cx: x(us), cy: 6 + (i * 5) % 13, r: 2.5},
        svg('title', {}, timeText(us)))),
      svg('line', {class: 'median', x1: x(middle), x2: x(middle), y1: 2, y2: 22})),
    html('div.number', {}, timeText(middle)));
  return [cluster.map(dots), html('div.finalist', {}, html('div'), timeAxis(low, high, 4), html('div'))];
}

function spreadCard(job, trace) {
  const clusters = clustersOf(finalistsOf(job, trace).map((candidate) => {
    // The race is the last that a finalist ran.
    const samples = candidate.samples_us.slice(-job.gain.samples);
    return {label: labelOf(candidate), samples, middle: median(samples)};
  }));
  const rows = clusters.map((cluster) => clusterRows(cluster, job));
  const chart = html('div.finalists', {}, rows);
  return card('spread', 'Finalists',
    aside(`${counted(job.gain.samples, 'interleaved sample')} of each, and their median.`,
      clusters.length > 1 && ' Note the separate axes.',
      chart.querySelector('.stray') && ' Hollow dots lie past the edge.'),
    chart);
}
