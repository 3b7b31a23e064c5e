#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace parts {

/// What the sources say about one Variant, Dynamic or JSON stream.
struct DynamicStructure {
    using RowCounts = std::map<std::string, uint64_t>;

    /// The newest of the sources' forms, counting from 0.
    unsigned generation = 0;
    /// The most buckets that a source spreads its shared JSON data over; 0 for none.
    uint64_t buckets = 0;
    /// By type name or JSON path. These are the sources' statistics, which are estimates.
    RowCounts rows;

    /// The `limit` most used names, which get streams of their own, and the most used of the rest.
    struct Choice {
        RowCounts own;
        RowCounts shared;
    };
    [[nodiscard]] Choice choose(size_t limit, size_t shared_limit) const;
};

/// The structures of the sources of a merge, by stream name. Reading a column's prefix adds to it, and a writer
/// chooses its own members and paths from it. Threads may share it.
class DynamicStructures {
public:
    void add(const std::string& stream, const DynamicStructure& found);
    /// Empty if no source has the stream. A writer then keeps every value with the shared ones, in the oldest form.
    [[nodiscard]] DynamicStructure find(const std::string& stream) const;

private:
    mutable std::mutex mutex_;
    std::map<std::string, DynamicStructure> by_stream_;
};

} // namespace parts
