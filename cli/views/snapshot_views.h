#pragma once

#include "lib/snapshot/take_snapshot.h"

namespace parts::cli {

void print_snapshot_json(const SnapshotReport& report, const std::string& output);
void print_snapshot_text(const SnapshotReport& report, const std::string& output);

} // namespace parts::cli
