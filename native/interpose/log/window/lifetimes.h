// Calls that make, find or end an object.
#pragma once

#include "log/window/taken.h"

void take_creation(Taken *taken);
void take_lookup(Taken *taken);
Resource *live_subject(const Taken *taken);
void take_destruction(Taken *taken);
