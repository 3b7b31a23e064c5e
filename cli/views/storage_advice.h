#pragma once

#include "lib/advise/storage/storage_advice.h"

namespace parts::cli {

/// A script that a client can run.
void print_storage_advice(const StorageAdvice& advice);
void print_storage_advice_json(const StorageAdvice& advice);

} // namespace parts::cli
