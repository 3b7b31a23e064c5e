#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// A smaller way to store one column.
struct ColumnAdvice {
    std::string name;
    std::string type;
    std::string new_type; ///< Empty if it stays.
    std::string room;     ///< With a new type: what the check of every value found.
    std::string codec;
    std::string statement;
    uint64_t bytes = 0; ///< Compressed, as the parts have it.
    uint64_t predicted_bytes = 0;
    /// To decompress the whole column on one core of this machine, before and after.
    double decoding_seconds = 0, predicted_decoding_seconds = 0;

    [[nodiscard]] uint64_t bytes_saved() const { return bytes - predicted_bytes; }
};

struct StorageAdvice {
    std::string table;
    uint64_t bytes = 0;                ///< Of all columns, compressed.
    std::vector<ColumnAdvice> columns; ///< The greatest saving first.
    std::string rewrite_statement;     ///< Gives the existing parts the new codecs.
    std::vector<std::string> notes;

    [[nodiscard]] uint64_t bytes_saved() const;
};

/// Tries codecs and smaller types on a sample of each column. A type is proposed only after every value of the column
/// has been read. `progress` is called from any thread with the columns that are done, and how many there are.
StorageAdvice advise_storage(const TableSnapshot& table, const std::function<void(uint64_t, uint64_t)>& progress);

} // namespace parts
