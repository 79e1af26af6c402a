/** What an old output has and a new one lacks. Additions do not count. Each function gives the first lack, if any. */

/** A machine that has a raw trace's very libraries can name frames that had no name. */
const FILLED_IN = /\.(function|file|line)$/;

export function missingFrom(today, released, path = '') {
  if (Array.isArray(released) && Array.isArray(today)) {
    return missingInOrder(today, released, (item, old, at) => missingFrom(item, old, `${path}[${at}]`));
  }
  if (released && today && typeof released === 'object' && !Array.isArray(released)) {
    return Object.keys(released)
      .map((key) => missingFrom(today[key], released[key], `${path}.${key}`))
      .find(Boolean);
  }
  if (released === today || isSameSum(today, released)) return undefined;
  if (released === null && today !== undefined && FILLED_IN.test(path)) return undefined;
  return `${path} was ${JSON.stringify(released)}, and is ${JSON.stringify(today)}`;
}

/** Lines may be added, and words within a line. */
export function missingFromText(today, released) {
  const wordsOf = (line = '') => line.match(/[^\s,()]+/g) ?? [];
  return missingInOrder(today, released, (line, old) => {
    const word = missingInOrder(wordsOf(line), wordsOf(old), (each, wanted) => each !== wanted && wanted);
    return word && `no line has all of: ${old}`;
  });
}

/** Sums of fractions may be added up in another order. */
function isSameSum(today, released) {
  const isFraction = typeof released === 'number' && !Number.isInteger(released);
  return isFraction && typeof today === 'number' && Math.abs(today - released) < 1e-9 * Math.abs(released);
}

function missingInOrder(today, released, lackOf) {
  let next = 0;
  for (const [at, old] of released.entries()) {
    const first = next;
    while (next < today.length && lackOf(today[next], old, at)) next++;
    if (next++ >= today.length) return lackOf(today[first], old, at) || `item ${at} is gone`;
  }
  return undefined;
}
