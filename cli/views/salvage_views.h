#pragma once

#include "lib/salvage/salvage.h"

namespace parts::cli {

void print_salvage_json(const SalvageResult& result);
void print_salvage_text(const SalvageResult& result);

} // namespace parts::cli
