/** The `Keeping` structures of native/interpose/table/keeping.h, from each row's roles and traits. */
import type { EntryPoint } from '../../api/table.js';
import { contextOwnedTypes, handleTypes, isHandleType, type Param, type ValueType } from '../../api/types.js';
import { upperSnake } from './format.js';
import type { StaticDefinitions } from './signatures.js';

const spaces: Partial<Record<ValueType, string>> = {
  text: 'SPACE_TEXT',
  device: 'SPACE_DEVICE',
  graphNode: 'SPACE_NODE',
  pointer: 'SPACE_MEMORY',
  context: 'SPACE_CONTEXT',
  greenContext: 'SPACE_CONTEXT',
  stream: 'SPACE_STREAM',
  event: 'SPACE_EVENT',
};

/** `handle` lumps together kinds whose values may collide. */
function isObject({ type }: Param): boolean {
  return type === 'pointer' || (isHandleType(type) && type !== 'handle');
}

function spaceOf(param: Param): string {
  const { type } = param;
  if (type.startsWith('enum:')) return 'SPACE_CHOICE';
  return spaces[type] ?? (isObject(param) && isHandleType(type) ? `SPACE_OTHER + ${handleTypes.indexOf(type)}` : '0');
}

function planOf({ traits, params }: EntryPoint): Record<string, string | number | boolean> {
  const find = (matches: (param: Param, slot: number) => boolean) => params.findIndex(matches);
  const withRole = find((param) => isObject(param) && (param.role === 'created' || param.role === 'destroyed'));
  const gives = traits.keeps === 'lookup' || traits.keeps === 'reference' || traits.keeps === 'retain';
  const subject = withRole < 0 && gives ? find((param) => isObject(param) && param.out) : withRole;
  const { role, type } = params[subject] ?? {};
  // A pitch is an output, and the size of one row.
  const pitch = find((param) => param.type === 'size' && param.out);
  const memory = type === 'graphNode' ? find((param) => param.type === 'pointer' && param.out) : -1;
  const isSized = subject < 0 || type === 'pointer' || memory >= 0;
  const size = find(({ name, type: sizeType }) => sizeType === 'size' && name.toLowerCase().endsWith('size'));
  const slots = {
    subject,
    size: !isSized ? -1 : pitch >= 0 ? pitch : size,
    rows: isSized && pitch >= 0 ? find(({ name }) => name === 'Height') : -1,
    memory,
    stream: traits.query ? -1 : find((param, slot) => param.type === 'stream' && !param.out && slot !== subject),
    peer: find(({ name }) => name === 'peer'),
  };
  const isOwned = type === 'pointer' || type === 'function' || contextOwnedTypes.has(type ?? '');
  return {
    life: role === 'created' ? 'LIFE_BEGINS' : role === 'destroyed' ? 'LIFE_ENDS' : 'LIFE_NONE',
    keeps: `KEEPS_${upperSnake(traits.keeps ?? 'nothing')}`,
    ...Object.fromEntries(Object.entries(slots).map(([name, slot]) => [name, slot < 0 ? 'NO_PARAM' : slot])),
    dies_with_context: isOwned && !traits.outlivesContext,
    copies: traits.copiesGraph === true,
    launches: traits.category === 'launch' && traits.immediate === true,
    waits: traits.waits === 'synchronise',
  };
}

/** What a forwarding domain's call did is in the calls beneath it. */
export function defineKeeping(entry: EntryPoint, definitions: StaticDefinitions): string {
  const { domain, traits, params, items } = entry;
  const plan = planOf(domain.forwards ? { ...entry, traits: {}, params: [] } : entry);
  const own = traits.reserves ? 'SPACE_RESERVATION' : traits.carves ? 'SPACE_BLOCK' : undefined;
  const list = [...params, ...items].map((param) =>
    own && param.type === 'pointer' && param.role ? own : spaceOf(param),
  );
  const fields = Object.entries({
    ...plan,
    column_count: items.length,
    spaces: definitions.add('spaces', (name) => `static const uint8_t ${name}[] = {${[...list, 0].join(', ')}};`),
  });
  const body = fields.map(([field, value]) => `.${field} = ${value}`).join(', ');
  return definitions.add('keeping', (name) => `static const Keeping ${name} = {${body}};`);
}
