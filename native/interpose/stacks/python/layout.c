#include "stacks/python/layout.h"

#include "base/compiler.h"

// clang-format off
static const PythonLayout layouts[] = {
    //              thread               frame                 code                                    string
    {10, false, 16, {24, false, 0, 176}, {24, 32, 96,  0,  0}, {40,   0, 104, 112, 120,   0,   0, 176}, {48, 72, 2}},
    {11, false, 16, {56, true,  8, 152}, {48, 32, 56, 69,  0}, {72,   0, 112, 120, 136, 168,   0, 184}, {48, 72, 2}},
    {12, false, 16, {56, true,  0, 136}, { 8,  0, 56, 70,  0}, {68,  92, 112, 120, 136, 176,   0, 192}, {40, 56, 2}},
    {13, false, 16, {72, false, 0, 152}, { 8,  0, 56, 70,  0}, {68,  92, 112, 120, 136, 184,   0, 200}, {40, 56, 2}},
    {13, true,  32, {72, false, 0, 152}, { 8,  0, 56, 70,  0}, {84, 108, 128, 136, 152, 200,   0, 216}, {56, 72, 2}},
    {14, false, 16, {72, false, 0, 152}, { 8,  0, 56, 74,  0}, {68,  92, 112, 120, 136, 192,   0, 208}, {40, 56, 2}},
    {14, true,  32, {72, false, 0, 152}, { 8,  0, 56, 78, 72}, {84, 108, 128, 136, 152, 208, 224, 232}, {56, 72, 8}},
};
// clang-format on

const PythonLayout *python_layout(unsigned minor_version, bool free_threaded) {
  for (size_t i = 0; i < COUNT_OF(layouts); i++) {
    if (layouts[i].minor_version == minor_version && layouts[i].free_threaded == free_threaded) return &layouts[i];
  }
  return NULL;
}
