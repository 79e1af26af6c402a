const RESAMPLES = 2000;

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

function resample(values) {
  return values.map(() => values[Math.floor(Math.random() * values.length)]);
}

/** For each tool: its time, and the median over `rounds` of what it added to the same round's bare time. */
function summarise(samples, rounds, chooseCopies) {
  const byRound = Object.entries(samples).map(([tool, copies]) => {
    const chosen = chooseCopies(copies);
    return [tool, rounds.map((round) => mean(chosen.map((copy) => copy[round])))];
  });
  const { bare } = Object.fromEntries(byRound);
  return Object.fromEntries(
    byRound.map(([tool, times]) => [tool, { time: median(times), added: median(times.map((t, i) => t - bare[i])) }]),
  );
}

/**
 * Takes samples[tool][copy][round], and returns a function that estimates any statistic of the tools' summaries, with
 * a 95% bootstrap interval. Equal processes differ in speed for as long as they live, so copies are resampled too.
 */
export function estimator(samples) {
  const rounds = [...samples.bare[0].keys()];
  const observed = summarise(samples, rounds, (copies) => copies);
  const resampled = Array.from({ length: RESAMPLES }, () => summarise(samples, resample(rounds), resample));
  return (statistic) => {
    const values = resampled.map(statistic).sort((a, b) => a - b);
    return { value: statistic(observed), low: values[RESAMPLES * 0.025], high: values[RESAMPLES * 0.975] };
  };
}
