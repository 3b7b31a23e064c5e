#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace parts {

/// The first and the last time, in Unix seconds, at which a rule applies to a row of the part.
struct TtlRange {
    std::string key; ///< The column's name, or the rule's expression. Empty for the table's own rule.
    int64_t min = 0;
    int64_t max = 0;
    bool finished = false;
    bool operator==(const TtlRange&) const = default;
};

/// The content of ttl.txt.
struct TtlInfo {
    std::vector<TtlRange> columns;
    std::optional<TtlRange> table;
    std::vector<TtlRange> moves;
    std::vector<TtlRange> recompression;
    std::vector<TtlRange> group_by;
    std::vector<TtlRange> rows_where;
    bool operator==(const TtlInfo&) const = default;

    /// Throws a damaged Error that names no file.
    static TtlInfo parse(std::string_view text);
    [[nodiscard]] std::string serialize() const;
    /// A part with nothing to record has no file.
    [[nodiscard]] bool empty() const { return *this == TtlInfo{}; }
};

} // namespace parts
