#pragma once

#include "lib/table/server_tables.h"

namespace parts {

/// Some of a table's values that a snapshot gives away.
struct RevealedValues {
    std::vector<std::string> columns;
    std::string what; ///< "one value for each granule"
};

struct SnapshotTableReport {
    std::string name;
    uint64_t parts = 0;
    uint64_t bytes_on_disk = 0;
    std::vector<RevealedValues> revealed;
    std::vector<std::string> left_out_indexes; ///< The text indexes whose tokens it lacks.
};

struct SnapshotReport {
    std::vector<SnapshotTableReport> tables;
    uint64_t other_definitions = 0; ///< Of views, and of tables without parts.
    uint64_t bytes = 0;
};

struct SnapshotOptions {
    std::string output;
    bool keeps_text_indexes = false;
};

/// Writes what planning reads of the tables that `path` leads to. The output appears only when it is whole, and
/// replaces nothing but an earlier snapshot.
SnapshotReport write_snapshot(const std::string& path, const OpenOptions& opening, const SnapshotOptions& options);

} // namespace parts
