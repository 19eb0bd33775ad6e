// The path of one dispatch, for the pin beside the baseline, as a timeline to step through.

const GPU_STAGES = ['WAIT', 'EXECUTE'];

const stageOf = (path, kind) => path.timeline?.stages.find((stage) => stage.kind === kind);

const source = (text) => html('span.source', {}, text);

function facts(origin, pairs) {
  return [source(origin), html('dl', {}, pairs.filter(Boolean).map(([name, value]) =>
    [html('dt', {}, name), html('dd', {}, value)]))];
}

function stageFacts(kind, name) {
  return (path) => {
    const stage = stageOf(path, kind);
    if (!stage || stage.unavailable) return aside(`Unavailable: ${stage?.unavailable ?? 'not measured'}.`);
    if (kind === 'WAIT' && stage.high_us === 0) return aside('None: the GPU started during the submit.');
    return facts('measured', [
      [name, timeText(stage.time_us)],
      ['quartiles', `${timeText(stage.low_us)} to ${timeText(stage.high_us)}`],
      ['share of the dispatch', `${Math.round(100 * stage.time_us / path.timeline.total_us)}%`],
    ]);
  };
}

function packetFacts(opcode) {
  const hex = (word) => html('code', {}, word.value.toString(16).toUpperCase().padStart(8, '0'));
  return (path) => [
    source('computed: what an AMD driver would write'),
    path.packets.filter((packet) => packet.opcode === opcode).map((packet) => [
      html('h5', {}, `${packet.opcode}: ${packet.purpose}`,
        path.launch.regions.length > 1 && `, region ${packet.region + 1}`),
      html('dl.words', {}, packet.words.map((word) =>
        [html('dt', {}, hex(word)), html('dd', {}, `${word.name} `, html('span', {}, word.meaning))])),
    ]),
  ];
}

function executionFacts(path) {
  const {computed, driver} = path;
  return [
    stageFacts('EXECUTE', 'execution')(path),
    computed && facts('computed', [
      ['groups', whole(computed.groups)],
      path.launch.regions.length > 1 && ['regions, with the tails', path.launch.regions.length],
      ['wavefronts per group', `${computed.waves_per_group}, each ${computed.wave_width} lanes wide`],
      ['idle lanes', `${Number((100 * computed.idle_share).toFixed(1))}%`],
      'groups_per_unit' in computed && ['groups per compute unit', digits(computed.groups_per_unit)],
    ]),
    driver && facts('from the driver', [
      ...driver.statistics.map((each) => [html('span', {title: each.description}, each.name), whole(each.value)]),
      ['compile time', timeText(1e3 * driver.compile_ms)],
    ]),
    driver?.unavailable && aside(`No statistics: ${driver.unavailable}.`),
  ];
}

const STEPS = [
  {name: 'Record', stage: 'RECORD', facts: stageFacts('RECORD', 'recording'),
    text: 'The host binds the pipeline and calls vkCmdDispatch. The driver turns that into its command stream.'},
  {name: 'Size', stage: 'RECORD', facts: packetFacts('SET_SH_REG'),
    text: 'In that stream, register writes load the workgroup size and the arguments.'},
  {name: 'Groups', stage: 'RECORD', facts: packetFacts('DISPATCH_DIRECT'),
    text: 'One packet carries the group counts, and starts the dispatch.'},
  {name: 'Submit', stage: 'SUBMIT', facts: stageFacts('SUBMIT', 'the call'),
    text: 'vkQueueSubmit puts the stream within reach of the ring buffer, and advances its write pointer.'},
  {name: 'Wait', stage: 'WAIT', facts: stageFacts('WAIT', 'waiting'),
    text: 'The command processor reads up to the write pointer. Until it reaches the dispatch, nothing runs.'},
  {name: 'Execute', stage: 'EXECUTE', facts: executionFacts,
    text: 'Shader engines run each group as wavefronts. This is the one step that a workgroup size changes.'},
  {name: 'Wake', stage: 'WAKE', facts: stageFacts('WAKE', 'waking'),
    text: 'A fence signals, and vkWaitForFences returns to the host.'},
];

const pathRole = (path) => (path.role === 'BASELINE' ? 'baseline' : 'best');

const pathTitle = (path) => `${enumText(path.role)} ${labelOf(path.candidate)}`;

// Where the clocks cannot place a stage, it follows the one before.
function placedStages(path) {
  let end = 0;
  return path.timeline.stages.filter((stage) => stage.time_us > 0).map((stage) => {
    const start = stage.start_us ?? end;
    end = start + stage.time_us;
    return {kind: stage.kind, start, end};
  });
}

function timeline(paths, choose) {
  const longest = highest(paths.flatMap((path) =>
    [path.timeline.total_us, ...placedStages(path).map((stage) => stage.end)]));
  const segment = ({kind, start, end}) => html(`div.stage.${GPU_STAGES.includes(kind) ? 'gpu' : 'host'}`, {
    'data-stage': kind,
    style: `left:${percent(start / longest)};width:${percent((end - start) / longest)}`,
    title: `${enumText(kind)}: ${timeText(end - start)}`,
    onclick: () => choose(STEPS.findIndex((step) => step.stage === kind)),
  }, html('span', {}, enumText(kind)));
  return html('div.timeline', {},
    paths.map((path) => html(`div.${pathRole(path)}`, {},
      html('h4', {}, pathTitle(path), html('span', {}, ` ${timeText(path.timeline.total_us)} in all`)),
      html('div.track', {},
        html('div.total', {style: `width:${percent(path.timeline.total_us / longest)}`}),
        placedStages(path).map(segment)))),
    timeAxis(0, longest));
}

function dispatchCard({explanation, no_explanation}) {
  const title = 'The path of a dispatch';
  const paths = explanation?.paths.filter((path) => path.timeline) ?? [];
  if (paths.length === 0) return card('dispatch', title, aside(`Not measured: ${no_explanation ?? 'it did not run'}.`));
  let current = 0;
  const detail = html('div.step', {'aria-live': 'polite'});
  const tabs = STEPS.map((step, i) =>
    html('button', {onclick: () => choose(i)}, html('b', {}, i + 1), html('span', {}, ` ${step.name}`)));
  const back = html('button', {id: 'back', onclick: () => choose(current - 1), 'aria-label': 'Previous step'}, '←');
  const next = html('button', {id: 'next', onclick: () => choose(current + 1), 'aria-label': 'Next step'}, '→');
  const chart = timeline(paths, choose);

  function choose(index) {
    current = (index + STEPS.length) % STEPS.length;
    const step = STEPS[current];
    tabs.forEach((tab, i) => tab.setAttribute('aria-current', i === current));
    for (const stage of chart.querySelectorAll('.stage')) {
      stage.classList.toggle('current', stage.dataset.stage === step.stage);
    }
    refill(detail, html('p', {}, html('strong', {}, `${step.name}. `), step.text),
      html('div.halves', {}, paths.map((path) =>
        html(`div.${pathRole(path)}`, {}, html('h4', {}, pathTitle(path)), step.facts(path)))));
  }
  choose(0);

  const arrows = (event) => {
    const move = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    if (move && !event.altKey) choose(current + move);
  };
  return card('dispatch', title,
    aside(`Medians of ${counted(paths[0].timeline.runs, 'run')}, each submitted on its own. ` +
      'The host is the upper lane and the GPU the lower.'),
    paths.filter((path) => path.mismatch).map((path) =>
      html('p.warning', {}, `The ${pathTitle(path)} gave a wrong output: ${path.mismatch}`)),
    chart,
    html('ul.conclusions', {}, explanation.conclusions.map((text) => html('li', {}, text))),
    html('div.stepper', {onkeydown: arrows}, back, tabs, next), detail);
}
