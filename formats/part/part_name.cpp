#include "formats/part/part_name.h"

#include "formats/base/text_scanner.h"

#include <algorithm>
#include <vector>

// Must agree with ClickHouse's MergeTreePartInfo.

namespace parts {
namespace {

constexpr std::string_view patch_prefix = "patch-";
constexpr size_t patch_hash_digits = 32;

/// Servers print the greatest level in either of these ways.
constexpr uint32_t greatest_level = 999999999;
constexpr uint32_t legacy_greatest_level = UINT32_MAX;

uint32_t level_of(const PartName& name) {
    return name.level == legacy_greatest_level ? greatest_level : name.level;
}

std::vector<std::string_view> split_name_fields(std::string_view text) {
    std::vector<std::string_view> fields;
    for (size_t end = 0; (end = text.find('_')) != std::string_view::npos; text.remove_prefix(end + 1))
        fields.push_back(text.substr(0, end));
    fields.push_back(text);
    return fields;
}

template <class T>
bool read_name_field(std::string_view field, T& out) {
    const auto value = parse_decimal<T>(field);
    out = value.value_or(0);
    return value.has_value();
}

bool read_name_date(std::string_view field, uint32_t& out) {
    return field.size() == 8 && read_name_field(field, out) && out != 0;
}

bool is_partition_id(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, [](char c) {
        return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '-';
    });
}

} // namespace

std::optional<PartName> PartName::parse(std::string_view text, int format_version) {
    const std::vector<std::string_view> fields = split_name_fields(text);
    const size_t first_block = format_version == 0 ? 2 : 1;
    if (fields.size() != first_block + 3 && fields.size() != first_block + 4)
        return std::nullopt;
    PartName name;
    if (format_version == 0) {
        if (!read_name_date(fields[0], name.min_date) || !read_name_date(fields[1], name.max_date))
            return std::nullopt;
        name.partition = fields[0].substr(0, 6);
    } else {
        name.partition = fields[0];
    }
    const bool valid = is_partition_id(name.partition) && read_name_field(fields[first_block], name.min_block) &&
                       read_name_field(fields[first_block + 1], name.max_block) &&
                       read_name_field(fields[first_block + 2], name.level) &&
                       (fields.size() == first_block + 3 || read_name_field(fields.back(), name.mutation));
    if (!valid || name.min_block > name.max_block)
        return std::nullopt;
    return name;
}

std::string PartName::to_string() const {
    std::string text = is_date_named() ? std::to_string(min_date) + '_' + std::to_string(max_date) : partition;
    text += '_' + std::to_string(min_block) + '_' + std::to_string(max_block) + '_' + std::to_string(level);
    if (mutation != 0)
        text += '_' + std::to_string(mutation);
    return text;
}

bool PartName::covers(const PartName& other) const {
    const bool same_blocks = min_block == other.min_block && max_block == other.max_block;
    const uint32_t own = level_of(*this);
    return partition == other.partition && min_block <= other.min_block && max_block >= other.max_block &&
           own >= level_of(other) && mutation >= other.mutation &&
           (same_blocks || own > level_of(other) || own == greatest_level);
}

bool PartName::shares_blocks(const PartName& other) const {
    return partition == other.partition && min_block <= other.max_block && other.min_block <= max_block;
}

bool PartName::intersects(const PartName& other) const {
    return shares_blocks(other) && !covers(other) && !other.covers(*this);
}

bool PartName::is_patch() const {
    return partition.starts_with(patch_prefix) && partition.size() > patch_prefix.size() + patch_hash_digits + 1;
}

std::string_view PartName::patched_partition() const {
    return std::string_view(partition).substr(is_patch() ? patch_prefix.size() + patch_hash_digits + 1 : 0);
}

void PartName::absorb(const PartName& source) {
    min_block = std::min(min_block, source.min_block);
    max_block = std::max(max_block, source.max_block);
    level = std::max(level_of(*this), level_of(source) + 1);
    mutation = std::max(mutation, source.mutation);
    min_date = std::min(min_date, source.min_date);
    max_date = std::max(max_date, source.max_date);
}

std::optional<DetachedName> DetachedName::parse(std::string_view text, int format_version) {
    constexpr std::string_view retry = "_try";
    if (const size_t at = text.rfind(retry);
        at != std::string_view::npos && parse_decimal<uint32_t>(text.substr(at + retry.size())))
        text = text.substr(0, at);
    // "broken_202401_1_1_0" also reads as a part of the partition "broken", but no partition id is a word save "all".
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find('_', start), text.size());
        const std::string_view field = text.substr(start, end - start);
        const bool may_be_partition = field == "all" || field.starts_with(patch_prefix) ||
                                      field.find_first_not_of("0123456789-") == std::string_view::npos ||
                                      field.size() == patch_hash_digits;
        if (const auto part = may_be_partition ? PartName::parse(text.substr(start), format_version) : std::nullopt)
            return DetachedName{std::string(text.substr(0, std::max<size_t>(start, 1) - 1)), *part};
        if (field.find_first_not_of("0123456789") == std::string_view::npos)
            break; // A reason has no field that is a number.
        start = end + 1;
    }
    return std::nullopt;
}

bool is_temporary_part_name(std::string_view text) {
    return text.starts_with("tmp") || text.starts_with("delete_tmp_");
}

} // namespace parts
