#pragma once

#include "lib/diff/diff_tables.h"

namespace parts::cli {

void print_diff_json(const TableDiff& diff);
void print_diff_text(const TableDiff& diff);

} // namespace parts::cli
