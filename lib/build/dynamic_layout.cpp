#include "lib/build/dynamic_layout.h"

#include "formats/base/quoting.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

constexpr uint64_t most_buckets = 256;
constexpr uint64_t paths_per_group = 16;

/// The position of a setting's value among `known`. Nothing for no value.
template <class Form>
std::optional<Form> named_form(std::string_view setting, const std::string& value,
                               std::initializer_list<std::string_view> known) {
    if (value.empty())
        return std::nullopt;
    const auto* found = std::ranges::find(known, value);
    if (found == known.end())
        throw Error::refused(fmt::format("the setting {} = {} is not supported", setting, quote(value)));
    return static_cast<Form>(found - known.begin());
}

std::optional<uint64_t> stated_buckets(const TableSettings& settings, std::string_view name, uint64_t value) {
    return settings.is_stated(name) ? std::optional(std::clamp<uint64_t>(value, 1, most_buckets)) : std::nullopt;
}

DynamicForms stated_forms(const TableSettings& settings) {
    DynamicForms forms{.dynamic = named_form<Generation>("dynamic_serialization_version",
                                                         settings.dynamic_serialization_version, {"v1", "v2", "v3"}),
                       .json = named_form<Generation>("object_serialization_version",
                                                      settings.object_serialization_version, {"v1", "v2", "v3"}),
                       .shared_kind = named_form<SharedKind>("object_shared_data_serialization_version",
                                                             settings.object_shared_data_serialization_version,
                                                             {"map", "map_with_buckets", "advanced"}),
                       .wide_buckets = stated_buckets(settings, "object_shared_data_buckets_for_wide_part",
                                                      settings.object_shared_data_buckets_for_wide_part),
                       .compact_buckets = stated_buckets(settings, "object_shared_data_buckets_for_compact_part",
                                                         settings.object_shared_data_buckets_for_compact_part)};
    // Inserted parts that follow a setting of their own say nothing about merged ones.
    if (!forms.shared_kind &&
        std::ranges::count(settings.others, "object_shared_data_serialization_version_for_zero_level_parts",
                           &Setting::name) != 0)
        forms.shared_kind = SharedKind::advanced;
    return forms;
}

struct JsonStreams {
    uint64_t paths = 0;
    uint64_t own_bytes = 0;
    uint64_t shared_bytes = 0;
};

/// Streams with hashed names are missed, which only makes the path groups larger.
JsonStreams json_streams(const Part& part, const std::string& column) {
    const std::string prefix = escape_for_file_name(column) + ".";
    const std::vector<FileChecksum>& files = part.checksums.files();
    JsonStreams found;
    for (auto file = std::ranges::lower_bound(files, prefix, {}, &FileChecksum::name);
         file != files.end() && file->name.starts_with(prefix); ++file) {
        if (!file->name.ends_with(".bin"))
            continue;
        const std::string_view stream = std::string_view(file->name).substr(prefix.size());
        found.paths += stream.ends_with(".dynamic_structure.bin") ? 1 : 0;
        if (!stream.starts_with("object_shared_data"))
            found.own_bytes += file->uncompressed_size;
        else if (stream.ends_with("values.bin") || stream.ends_with("paths.bin"))
            found.shared_bytes += file->uncompressed_size;
    }
    return found;
}

} // namespace

DynamicSettings dynamic_settings(const TableSettings& settings, bool compact) {
    DynamicSettings dynamic{.forms = stated_forms(settings),
                            .max_map_buckets = std::min(settings.max_buckets_in_map, most_buckets),
                            .min_map_size = settings.map_buckets_min_avg_size};
    const Setting limit = compact ? Setting{"merge_max_dynamic_subcolumns_in_compact_part",
                                            settings.merge_max_dynamic_subcolumns_in_compact_part}
                                  : Setting{"merge_max_dynamic_subcolumns_in_wide_part",
                                            settings.merge_max_dynamic_subcolumns_in_wide_part};
    if (limit.value != "auto")
        read_setting(limit, dynamic.max_subcolumns);
    const int strategy =
        named_form<int>("map_buckets_strategy", settings.map_buckets_strategy, {"constant", "sqrt", "linear"})
            .value_or(1);
    dynamic.map_power = strategy / 2.0;
    dynamic.map_factor =
        strategy == 0 ? static_cast<double>(dynamic.max_map_buckets) : settings.map_buckets_coefficient;
    return dynamic;
}

void choose_path_groups(const PartLayout& layout, std::span<const Part* const> sources,
                        std::vector<OutputColumn>& columns) {
    for (OutputColumn& column : columns) {
        if (column.type->id != TypeId::JSON || layout.marks.is_compact())
            continue;
        JsonStreams all;
        for (const Part* source : sources) {
            const JsonStreams own = json_streams(*source, column.name);
            all.paths = std::max(all.paths, own.paths + column.type->children.size());
            all.own_bytes += own.own_bytes;
            // Every group may have to read the shared data, and all of a compact part's.
            const FileChecksum* compact = source->is_compact() ? source->checksums.find("data.bin") : nullptr;
            all.shared_bytes += compact != nullptr ? compact->uncompressed_size : own.shared_bytes;
        }
        constexpr uint64_t most_rereading = 4;
        const uint64_t affordable = most_rereading * (all.own_bytes + all.shared_bytes) / (all.shared_bytes + 1);
        const uint64_t groups = std::min(all.paths / paths_per_group, affordable);
        // Where shared data prevails, the readers that each group would add take more than a few paths do.
        const bool is_mostly_shared = all.shared_bytes > all.own_bytes && all.paths < 8 * paths_per_group;
        column.path_groups = groups == 0 || is_mostly_shared ? 1 : groups + 1;
    }
}

} // namespace parts
