// Where the ticks of an axis go. Positions are in bins: bin i spans i to i + 1.

const TIME_STEPS = [0.01, 0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.max(0, Math.floor(high / step) - first + 1) }, (_, index) => (first + index) * step);
}

/** Ticks on the centres of bins, for axes that are unknown, short or zoomed far in. */
function onBins(from, to, most, text) {
  const step = Math.max(1, roundStep((to - from) / most));
  return multiples(step, from - 0.5, to - 0.5).map((index) => ({ at: index + 0.5, text: text(Math.abs(index)) }));
}

export const clock = (seconds, length = 8) => new Date(Math.round(seconds * 1000)).toISOString().slice(11, 11 + length);

/** `times` are Unix seconds on a regular grid, or nulls. */
export function timeTicks(times, from, to, most) {
  const interval = (times.at(-1) - times[0]) / (times.length - 1);
  if (times[0] === null) return onBins(from, to, most, String);
  if (!(interval > 0)) return onBins(from, to, most, (index) => clock(times[index]));
  const [low, high] = [from, to].map((bin) => times[0] + (bin - 0.5) * interval);
  const step = TIME_STEPS.find((each) => each >= (high - low) / most) ?? roundStep((high - low) / most);
  const length = step < 1 ? 11 : step < 60 ? 8 : 5;
  return multiples(step, low, high).map((time) => ({ at: (time - times[0]) / interval + 0.5, text: clock(time, length) }));
}

export const megahertz = (hertz) => String(Number((hertz / 1e6).toFixed(3)));

/** Subbands can be unevenly spaced, so a round frequency is placed between the two that it lies between. */
export function frequencyTicks(frequencies, from, to, most) {
  if (frequencies.includes(null)) return onBins(from, to, most, String);
  const [first, last] = [Math.floor(from), Math.ceil(to) - 1];
  const span = frequencies[last] - frequencies[first];
  const ticks = [];
  for (const value of span > 0 && last - first > most ? multiples(roundStep(span / most), frequencies[first], frequencies[last]) : []) {
    const above = Math.max(1, frequencies.findIndex((each) => each >= value));
    const gap = frequencies[above] - frequencies[above - 1];
    const at = above - 0.5 + (value - frequencies[above - 1]) / gap;
    const inGap = gap > (4 * span) / (last - first);
    const crowded = at - (ticks.at(-1)?.at ?? -Infinity) < (to - from) / most / 3;
    if (!inGap && !crowded && at >= from && at <= to) ticks.push({ at, text: megahertz(value) });
  }
  return ticks.length >= 2 ? ticks : onBins(from, to, most, (index) => megahertz(frequencies[index]));
}
