#pragma once

#include "lib/repair/repair_table.h"

namespace parts::cli {

void print_repair_outcome(const std::string& table, const RepairOutcome& outcome);
void print_repair_json(const std::string& table, const std::vector<RepairOutcome>& outcomes, bool dry_run);

} // namespace parts::cli
