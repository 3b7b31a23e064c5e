#pragma once

#include "lib/build/granule_planner.h"
#include "lib/build/sink_feed.h"

namespace parts {

/// What a PartBuilder lends to a merge.
struct MergeTarget {
    PartWriter& writer;
    DynamicStructures& structures;
    GranulePlanner& granules;
    std::span<SinkFeed> sinks;
    std::string scratch_file;
};

/// Writes and finishes every column and every sink.
void write_merge(const RowMerge& merge, const MergeTarget& target);

} // namespace parts
