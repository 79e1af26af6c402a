import test from 'ava';
import { qualifiedName } from '../../dist/symbols/mangling.js';
import { demangle, shortenName } from '../../dist/symbols/names.js';

test('reads qualified names from symbols', (t) => {
  const names = {
    main: 'main',
    'helper.constprop.0': 'helper',
    _Z5plainPi: 'plain',
    _ZL4statPi: 'stat',
    _ZN2nsL5templIiLi3EEEvPT_: 'ns::templ',
    _ZN6BufferD2Ev: 'Buffer::~Buffer',
    _ZNK3Job4nameB5cxx11Ev: 'Job::name',
    _ZNSt6vectorIiSaIiEE9push_backERKi: 'std::vector::push_back',
    _ZSt8__invokeIPFvvEJEEvOT_: 'std::__invoke',
    _ZN4PoolISt4pairIN3gpu5BlockES2_ELm16EE4takeEv: 'Pool::take',
    _ZZ4mainENKUlvE_clEv: 'main',
    _Z: '_Z',
  };
  for (const [symbol, name] of Object.entries(names)) t.is(qualifiedName(symbol).join('::'), name);
});

test('demangles with the addon, and leaves other names alone', (t) => {
  t.is(demangle('_ZN2ns5innerEPi'), 'ns::inner(int*)');
  t.is(demangle('triton_poi_fused_add_0'), 'triton_poi_fused_add_0');
});

test('shortens names to what a reader needs', (t) => {
  const names = {
    'void ns::fill<int, 3>(int*)': 'ns::fill<int, 3>',
    '(anonymous namespace)::scale(float*, int) [clone .cold]': 'scale',
    'Job::name[abi:cxx11]() const': 'Job::name',
    'main::{lambda()#1}::operator()() const': 'main::{lambda#1}::operator()',
    'Pool::run(int) const::{lambda(int)#2}::operator()(int) const': 'Pool::run::{lambda#2}::operator()',
    'std::ostream& operator<< <int>(std::ostream&, Box<int> const&)': 'operator<< <int>',
    'Managed::operator delete(void*)': 'Managed::operator delete',
    'void at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>, std::array<char*, 1ul> >(int)':
      'at::native::vectorized_elementwise_kernel<…>',
    '<module>': '<module>',
    'train.<locals>.step': 'train.<locals>.step',
  };
  for (const [name, short] of Object.entries(names)) t.is(shortenName(name), short);
});
