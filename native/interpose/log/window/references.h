// Counted references, and the primary contexts that they keep alive.
#pragma once

#include "log/window/taken.h"

void add_hold(Resource *whole, Kept *made);

// Takes out the latest reference that was taken the way `release` gives it back, or else the latest. The oldest goes
// last, so that the kept ones alone never reach zero too soon.
Kept *drop_hold(Resource *whole, const Kept *release);

void take_retain(Taken *taken);
void take_release(Taken *taken, Resource *device);

// The runtime gives up its references with a reset.
void take_reset(Taken *taken);
