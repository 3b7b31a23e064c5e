#pragma once

#include "lib/inspect/overview.h"

namespace parts::cli {

/// The parts of a partition from left to right, each as wide as its bytes and shaded by its level. A partition of
/// `most_bytes` takes `cells`.
std::string partition_picture(const PartitionOverview& partition, uint64_t most_bytes, size_t cells);
std::string partition_picture_legend();

} // namespace parts::cli
