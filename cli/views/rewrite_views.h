#pragma once

#include "cli/views/effort.h"
#include "lib/rewrite/rewrite_table.h"

namespace parts::cli {

void print_rewritten_json(const RewriteResult& result, bool dry_run, const Effort& effort);
void print_rewritten_text(const RewriteResult& result, bool dry_run, const Effort& effort);

} // namespace parts::cli
