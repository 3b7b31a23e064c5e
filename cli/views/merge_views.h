#pragma once

#include "cli/views/effort.h"
#include "lib/merge/merge_tables.h"

namespace parts::cli {

void print_merge_json(const TableOutcomes& outcomes, const MergeResult& sum, bool dry_run, const Effort& effort);
void print_merged_part(const MergedPart& part);
void print_table_lines(const TableOutcomes& outcomes);
void print_merge_verdict(const MergeResult& sum, bool dry_run, const Effort& effort);
void print_merge_failures(const TableOutcomes& outcomes);

} // namespace parts::cli
