#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace parts {

/// What a part's name says: `<partition>_<min block>_<max block>_<level>[_<mutation>]`.
/// Names order by partition and then by block, which is the order of a table's rows.
struct PartName {
    std::string partition;
    int64_t min_block = 0;
    int64_t max_block = 0;
    uint32_t level = 0;
    int64_t mutation = 0;
    /// Format version 0 has the first and last date, as YYYYMMDD, in place of the partition. Otherwise 0.
    uint32_t min_date = 0;
    uint32_t max_date = 0;

    auto operator<=>(const PartName&) const = default;

    /// Nothing if `text` is not a name of that format version.
    static std::optional<PartName> parse(std::string_view text, int format_version = 1);
    [[nodiscard]] std::string to_string() const;

    [[nodiscard]] bool is_date_named() const { return max_date != 0; }
    /// Mutations with a greater number are pending on the part.
    [[nodiscard]] int64_t data_version() const { return mutation != 0 ? mutation : min_block; }
    /// Whether this part replaces `other`. A part covers itself.
    [[nodiscard]] bool covers(const PartName& other) const;
    [[nodiscard]] bool shares_blocks(const PartName& other) const;
    /// Whether the two share a block while neither covers the other.
    [[nodiscard]] bool intersects(const PartName& other) const;

    /// A patch part holds the changes of a lightweight UPDATE.
    [[nodiscard]] bool is_patch() const;
    /// The partition that a patch part applies to.
    [[nodiscard]] std::string_view patched_partition() const;

    /// Widens the name to include `source`, and raises the level above that of `source`.
    /// Starting from any one source, call it for every source to get the name of their merge.
    void absorb(const PartName& source);
};

/// A name in detached/: `[<reason>_]<part>[_try<N>]`.
struct DetachedName {
    std::string reason;
    PartName part;

    static std::optional<DetachedName> parse(std::string_view text, int format_version = 1);
};

/// Whether a server removes a directory of this name when it loads the table.
bool is_temporary_part_name(std::string_view text);

} // namespace parts
