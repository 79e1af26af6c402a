// A weak reference binds to our wrapper even where no library has the function, and a program that tests it would
// believe in a library, or in a newer one than it has.
#pragma once

// Makes such references null again, for the domains that ask for it, in the module that holds the address. Call it
// before that module's constructors run.
void clear_unmet_weak_references(const void *address);
