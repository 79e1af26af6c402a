import { enums } from './calls/enums.js';
import { enums as ncclEnums } from './nccl.js';
import { linesOf } from './rows.js';

let members: Map<string, Map<number, string>> | undefined;

/** A row is the type, the prefix that its members share, and then `REST=value` for each. */
function parseEnum(line: string): [string, Map<number, string>] {
  const [type = '', prefix = '', ...pairs] = line.split(' ');
  const names = pairs.map((pair): [number, string] => {
    const [rest, value] = pair.split('=');
    return [Number(value), prefix + rest];
  });
  return [type, new Map(names)];
}

/** The name of a value of a parameter's type, such as `enum:CUlimit`. */
export function enumName(type: string, value: number): string | undefined {
  members ??= new Map(linesOf(enums + ncclEnums).map(parseEnum));
  return members.get(type.replace(/^enum:/, ''))?.get(value);
}
