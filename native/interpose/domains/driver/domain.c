#include "domains/driver/domain.h"

#include "domains/driver/results.h"
#include "domains/driver/version.h"

const DomainOps driver_ops = {
    .missing_result = CUDA_ERROR_SHARED_OBJECT_SYMBOL_NOT_FOUND,
    // Not when the file is created: a shared runtime loads the driver only during its first call.
    .on_first_use = define_driver_version,
    .on_fault = streams_note_fault,
    .current_context = ask_for_context,
};
