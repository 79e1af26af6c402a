import type { AddressInfo, Region } from './call.js';
import type { Words } from './words.js';

/** In the order of AddressInfo.Region in trace.proto. */
export const regions: readonly Region[] = [
  'unknown',
  'unmapped',
  'stack',
  'heap',
  'anonymous',
  'inaccessible',
  'file',
  'deviceFile',
];

/** Reads the fields of an AddressInfo, which stand in the order of their numbers. */
export function readAddress(words: Words, at: number): AddressInfo {
  return {
    region: regions[words.unsigned(at)] ?? 'unknown',
    regionStart: words.unsigned(at + 1),
    regionSize: words.unsigned(at + 2),
    memoryType: words.low(at + 3),
    managed: words.unsigned(at + 4) !== 0,
    allocationStart: words.unsigned(at + 5),
    allocationSize: words.unsigned(at + 6),
    context: words.unsigned(at + 7),
  };
}

export function addressFields(info: AddressInfo): number[] {
  return [
    regions.indexOf(info.region),
    info.regionStart,
    info.regionSize,
    info.memoryType,
    Number(info.managed),
    info.allocationStart,
    info.allocationSize,
    info.context,
  ];
}
