/** What a function's name alone says about it. */

/** The name of an exported symbol's function: `cuMemcpyHtoD_v2_ptds` is cuMemcpyHtoD. */
export function baseName(symbol: string): string {
  return symbol.replace(/^__|(_v\d+)?(_pt(ds|sz))?$/g, '');
}

const asks =
  /Get(?!Mapped)|Query|Occupancy|Peek|Can[A-Z]|Is[A-Z]|Enumerate|Find|TotalMem|ComputeCapability|ElapsedTime|ChooseDevice/;

/** Whether a function only asks something, so that a program may call it to probe, expecting it to fail. */
export function isQuery(name: string): boolean {
  return asks.test(name);
}
