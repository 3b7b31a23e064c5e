#pragma once

#include "cli/views/effort.h"
#include "lib/materialize/materialize.h"

namespace parts::cli {

void print_materialized_json(const std::vector<MaterializedPart>& parts, bool dry_run, const Effort& effort);
void print_materialized_text(const std::vector<MaterializedPart>& parts, bool dry_run, const Effort& effort);

} // namespace parts::cli
