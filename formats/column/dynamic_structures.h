#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace parts {

/// What the sources say about one Variant, Dynamic or JSON stream.
struct DynamicStructure {
    struct Use {
        uint64_t rows = 0;           ///< By the sources' statistics, which are estimates.
        bool has_own_stream = false; ///< In any source. Otherwise it was kept with the shared values.
    };

    /// The newest of the sources' forms, counting from 0.
    unsigned generation = 0;
    /// The most buckets that a source spreads its shared JSON data over; 0 for none.
    uint64_t buckets = 0;
    /// By type name or JSON path.
    std::map<std::string, Use> uses;
};

/// The structures of the sources of a merge, by stream name. Reading a column's prefix adds to it, and a writer
/// chooses its own members and paths from it. Threads may share it, but all adding ends before writing starts.
class DynamicStructures {
public:
    void add(const std::string& stream, const DynamicStructure& found);
    /// Null if no source has the stream. A writer then keeps every value with the shared ones, in the oldest form.
    [[nodiscard]] const DynamicStructure* find(const std::string& stream) const;

private:
    std::mutex adding_;
    std::map<std::string, DynamicStructure> by_stream_;
};

} // namespace parts
