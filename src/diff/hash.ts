/** 32-bit hashes. A changed call keeps its hash once in four billion times. */

export function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ Math.imul(word ^ (word >>> 16), 0x85ebca6b), 0x9e3779b1) + 0x632be5ab;
  return product ^ (product >>> 15);
}

const double = new Float64Array(1);
const halves = new Int32Array(double.buffer);

export function mixNumber(hash: number, value: number): number {
  if ((value | 0) === value) return mix(hash, value);
  double[0] = value;
  return mix(mix(hash, halves[0] ?? 0), halves[1] ?? 0);
}

export function hashText(text: string): number {
  let hash = text.length;
  for (let at = 0; at < text.length; at++) hash = mix(hash, text.charCodeAt(at));
  return hash;
}
