// A failed assertion on the device says which function it is in, but the driver tells only stderr. The first such line
// is kept as the property device.assertion. What the driver prints stays as it is.
#pragma once

// Leads the driver's own calls of vfprintf through the recorder. Call with no recorder lock held.
void listen_for_assertions(void);
