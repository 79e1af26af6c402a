#include "stacks/cfi.h"

#include "frames.h"
#include "stacks/eh_frame.h"

// DW_CFA_*. The last three carry an operand in their low six bits.
enum {
  CFA_NOP = 0x00,
  CFA_SET_LOC = 0x01,
  CFA_ADVANCE_LOC1 = 0x02,
  CFA_ADVANCE_LOC2 = 0x03,
  CFA_ADVANCE_LOC4 = 0x04,
  CFA_OFFSET_EXTENDED = 0x05,
  CFA_RESTORE_EXTENDED = 0x06,
  CFA_UNDEFINED = 0x07,
  CFA_SAME_VALUE = 0x08,
  CFA_REGISTER = 0x09,
  CFA_REMEMBER_STATE = 0x0a,
  CFA_RESTORE_STATE = 0x0b,
  CFA_DEF_CFA = 0x0c,
  CFA_DEF_CFA_REGISTER = 0x0d,
  CFA_DEF_CFA_OFFSET = 0x0e,
  CFA_DEF_CFA_EXPRESSION = 0x0f,
  CFA_EXPRESSION = 0x10,
  CFA_OFFSET_EXTENDED_SF = 0x11,
  CFA_DEF_CFA_SF = 0x12,
  CFA_DEF_CFA_OFFSET_SF = 0x13,
  CFA_VAL_OFFSET = 0x14,
  CFA_VAL_OFFSET_SF = 0x15,
  CFA_VAL_EXPRESSION = 0x16,
  CFA_GNU_ARGS_SIZE = 0x2e,
  CFA_ADVANCE_LOC = 0x40,
  CFA_OFFSET = 0x80,
  CFA_RESTORE = 0xc0,
  CFA_OPERAND_MASK = 0x3f,
};

// DW_OP_*
enum { OP_DEREF = 0x06, OP_BREG0 = 0x70 };

enum { MAX_REMEMBERED_ROWS = 4 };

typedef struct {
  int64_t offset;
  Base base;
  bool dereferenced;
} Place;

typedef struct {
  Place cfa;
  Place frame_pointer;
  Place return_address;
} Row;

typedef struct {
  const FrameDescription *description;
  Reader reader;
  uintptr_t location;
  Row row;
  Row initial;
  Row remembered[MAX_REMEMBERED_ROWS];
  size_t remembered_count;
} Machine;

static const Place UNKNOWN = {.base = BASE_UNKNOWN};
static const Place UNCHANGED = {.base = BASE_UNCHANGED};

static Base base_of(uint64_t reg) {
  if (reg == ARCH_DWARF_STACK_POINTER) return BASE_STACK_POINTER;
  return reg == ARCH_DWARF_FRAME_POINTER ? BASE_FRAME_POINTER : BASE_UNKNOWN;
}

// Understands a register plus an offset, perhaps dereferenced, which is what realigned and signal frames use.
static Place read_expression(Reader *reader) {
  Reader expression = read_block(reader, read_uleb(reader));
  Place place = {.base = base_of((uint64_t)read_byte(&expression) - OP_BREG0)};
  place.offset = read_sleb(&expression);
  if (reader_has_more(&expression)) {
    if (read_byte(&expression) != OP_DEREF) return UNKNOWN;
    place.dereferenced = true;
  }
  return expression.failed || reader_has_more(&expression) ? UNKNOWN : place;
}

static int64_t read_scaled(Machine *machine, bool is_signed) {
  return (int64_t)(read_leb128(&machine->reader, is_signed) * (uint64_t)machine->description->data_alignment);
}

static void set_register(Machine *machine, uint64_t reg, Place place) {
  if (place.dereferenced) place = UNKNOWN;
  if (reg == ARCH_DWARF_FRAME_POINTER) machine->row.frame_pointer = place;
  if (reg == machine->description->return_register) machine->row.return_address = place;
}

static void restore_register(Machine *machine, uint64_t reg) {
  const Row *initial = &machine->initial;
  set_register(machine, reg, reg == ARCH_DWARF_FRAME_POINTER ? initial->frame_pointer : initial->return_address);
}

// The operands that follow the register in an instruction that says where it is saved.
static Place read_saved_place(Machine *machine, uint8_t instruction) {
  switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
      return (Place){.base = BASE_CFA, .offset = read_scaled(machine, instruction == CFA_OFFSET_EXTENDED_SF)};
    case CFA_EXPRESSION:
      return read_expression(&machine->reader);
    case CFA_SAME_VALUE:
      return UNCHANGED;
    case CFA_UNDEFINED:
      return UNKNOWN;
    case CFA_REGISTER:
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
      read_uleb(&machine->reader);
      return UNKNOWN;
    case CFA_VAL_EXPRESSION:
      read_expression(&machine->reader);
      return UNKNOWN;
    default:
      machine->reader.failed = true;
      return UNKNOWN;
  }
}

static bool define_cfa(Machine *machine, uint8_t instruction) {
  Reader *reader = &machine->reader;
  Place *cfa = &machine->row.cfa;
  if (instruction == CFA_DEF_CFA || instruction == CFA_DEF_CFA_SF || instruction == CFA_DEF_CFA_REGISTER) {
    *cfa = (Place){.base = base_of(read_uleb(reader)), .offset = cfa->offset};
  }
  switch (instruction) {
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_OFFSET:
      cfa->offset = (int64_t)read_uleb(reader);
      return true;
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_OFFSET_SF:
      cfa->offset = read_scaled(machine, true);
      return true;
    case CFA_DEF_CFA_EXPRESSION:
      *cfa = read_expression(reader);
      return true;
    default:
      return instruction == CFA_DEF_CFA_REGISTER;
  }
}

static void advance(Machine *machine, uint64_t distance) {
  machine->location += distance * machine->description->code_alignment;
}

static void execute_extended(Machine *machine, uint8_t instruction) {
  Reader *reader = &machine->reader;
  switch (instruction) {
    case CFA_NOP:
      break;
    case CFA_GNU_ARGS_SIZE:
      read_uleb(reader);
      break;
    case CFA_SET_LOC:
      machine->location = eh_frame_read_address(reader, machine->description->address_encoding);
      break;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
      advance(machine, read_unsigned(reader, (size_t)1 << (instruction - CFA_ADVANCE_LOC1)));
      break;
    case CFA_RESTORE_EXTENDED:
      restore_register(machine, read_uleb(reader));
      break;
    case CFA_REMEMBER_STATE:
      reader->failed = machine->remembered_count == MAX_REMEMBERED_ROWS;
      if (!reader->failed) machine->remembered[machine->remembered_count++] = machine->row;
      break;
    case CFA_RESTORE_STATE:
      reader->failed = machine->remembered_count == 0;
      if (!reader->failed) machine->row = machine->remembered[--machine->remembered_count];
      break;
    default:
      if (define_cfa(machine, instruction)) break;
      uint64_t reg = read_uleb(reader);
      set_register(machine, reg, read_saved_place(machine, instruction));
  }
}

static void execute(Machine *machine, uint8_t instruction) {
  uint8_t operand = instruction & CFA_OPERAND_MASK;
  switch (instruction - operand) {
    case CFA_ADVANCE_LOC:
      advance(machine, operand);
      break;
    case CFA_OFFSET:
      set_register(machine, operand, read_saved_place(machine, CFA_OFFSET_EXTENDED));
      break;
    case CFA_RESTORE:
      restore_register(machine, operand);
      break;
    default:
      execute_extended(machine, instruction);
  }
}

static bool run_until(Machine *machine, Reader instructions, uintptr_t address) {
  machine->reader = instructions;
  while (machine->location <= address && reader_has_more(&machine->reader)) {
    execute(machine, read_byte(&machine->reader));
  }
  return !machine->reader.failed;
}

static UnwindRule rule_of(const Row *row, bool is_signal_frame) {
  UnwindRule rule = {
      .cfa_base = row->cfa.base,
      .cfa_offset = (int32_t)row->cfa.offset,
      .cfa_is_stored = row->cfa.dereferenced,
      .frame_pointer_base = row->frame_pointer.base,
      .frame_pointer_offset = (int32_t)row->frame_pointer.offset,
      .return_base = row->return_address.base,
      .return_offset = (int32_t)row->return_address.offset,
      .is_signal_frame = is_signal_frame,
  };
  if (rule.frame_pointer_offset != row->frame_pointer.offset) rule.frame_pointer_base = BASE_UNKNOWN;
  bool fits = rule.cfa_offset == row->cfa.offset && rule.return_offset == row->return_address.offset;
  return fits ? rule : (UnwindRule){0};
}

UnwindRule cfi_rule_at(const Object *object, uintptr_t address) {
  FrameDescription description;
  if (!eh_frame_find(object, address, &description)) return (UnwindRule){0};
  Machine machine = {.description = &description, .location = description.start, .row.frame_pointer = UNCHANGED};
  if (!run_until(&machine, description.common_instructions, address)) return (UnwindRule){0};
  machine.initial = machine.row;
  if (!run_until(&machine, description.instructions, address)) return (UnwindRule){0};
  return rule_of(&machine.row, description.is_signal_frame);
}
