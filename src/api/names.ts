/** The name of an exported symbol's function: `cuMemcpyHtoD_v2_ptds` is cuMemcpyHtoD. */
export function baseName(symbol: string): string {
  return symbol.replace(/^__|(_v\d+)?(_pt(ds|sz))?$/g, '');
}
