/** C for passing a call's arguments: into an array of words in its wrapper, and out again to the real function. */
import type { Argument, RowSignature } from '../../api/rows.js';

/** Every structure that CUDA passes by value holds integers only, so its size settles how it travels. */
export function structureType(bytes: number): string {
  return `Structure${bytes}`;
}

export function defineStructure(bytes: number): string {
  return `typedef struct { uint32_t words[${bytes / 4}]; } ${structureType(bytes)};`;
}

function cType({ kind, bytes }: Argument): string {
  if (kind === 'structure') return structureType(bytes);
  return kind === 'float' ? 'float' : `uint${bytes * 8}_t`;
}

export function typeList({ args }: RowSignature): string {
  return args.map(cType).join(', ') || 'void';
}

export function parameterList({ args }: RowSignature): string {
  return args.map((argument, index) => `${cType(argument)} a${index}`).join(', ') || 'void';
}

export function packedArguments({ args, params }: RowSignature): string {
  const words = args.map(({ kind, bytes }, index) => {
    if (kind === 'structure') return `(uintptr_t)&a${index}`;
    if (kind === 'float') return `word_of_float(a${index})`;
    const signed = params.some((param) => param.argument === index && param.encoding === 'signed');
    return signed && bytes === 4 ? `(uint64_t)(int32_t)a${index}` : `a${index}`;
  });
  return words.join(', ') || '0';
}

/** The body of `Signature.invoke`. */
export function invocation(signature: RowSignature): string {
  const values = signature.args.map((argument, index) => {
    if (argument.kind === 'structure') return `*(${cType(argument)} *)(uintptr_t)args[${index}]`;
    return argument.kind === 'float' ? `float_of_word(args[${index}])` : `args[${index}]`;
  });
  const unused = values.length === 0 ? '(void)args; ' : '';
  return `${unused}return ((int (*)(${typeList(signature)}))function)(${values.join(', ')});`;
}
