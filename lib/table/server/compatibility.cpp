#include "lib/table/server/compatibility.h"

#include "formats/base/text_scanner.h"
#include "formats/storage/file.h"

#include <utility>

namespace parts {
namespace {

using YearAndMonth = std::pair<uint32_t, uint32_t>;

struct ChangedDefault {
    YearAndMonth since;
    std::string_view setting;
    std::string_view before;
};

/// From system.settings_changes, the newest first. The versions of Dynamic and JSON are left to the sources, since
/// their earlier default is itself too new for some servers.
constexpr ChangedDefault changed_defaults[] = {
    {{26, 7}, "auto_statistics_types", "minmax, uniq"},
    {{26, 4}, "auto_statistics_types", ""},
    {{26, 3}, "propagate_types_serialization_versions_to_nested_types", "0"},
    {{26, 1}, "escape_index_filenames", "0"},
    {{25, 12}, "object_shared_data_serialization_version", "map"},
    {{25, 11}, "serialization_info_version", "basic"},
    {{25, 11}, "string_serialization_version", "single_stream"},
    {{25, 11}, "escape_variant_subcolumn_filenames", "0"},
    {{25, 8}, "write_marks_for_substreams_in_compact_parts", "0"},
    {{24, 8}, "deduplicate_merge_projection_mode", "ignore"},
};

/// A profile's own value, else that of the last profile that it inherits from and that has one.
std::string compatibility_of(const XmlElement& profiles, const std::string& name, size_t& visits_left) {
    const XmlElement& profile = profiles[name];
    if (const XmlElement* own = profile.find("compatibility"))
        return own->text;
    for (auto parent = profile.children.rbegin(); parent != profile.children.rend(); ++parent) {
        if (parent->name != "profile" || visits_left == 0)
            continue;
        --visits_left;
        if (std::string inherited = compatibility_of(profiles, parent->text, visits_left); !inherited.empty())
            return inherited;
    }
    return {};
}

std::string first_stated(std::initializer_list<const XmlElement*> elements, std::string otherwise) {
    for (const XmlElement* element : elements)
        if (!element->text.empty())
            return element->text;
    return otherwise;
}

} // namespace

std::string users_file_name(const XmlElement& config) {
    return base_name(
        first_stated({&config["user_directories"]["users_xml"]["path"], &config["users_config"]}, "users.xml"));
}

std::vector<Setting> defaults_under_compatibility(const XmlElement& config, const XmlElement& users) {
    size_t visits_left = 100; // Profiles may inherit in a circle.
    const std::string version =
        compatibility_of((users.find("profiles") != nullptr ? users : config)["profiles"],
                         first_stated({&config["system_profile"], &config["default_profile"]}, "default"), visits_left);
    const size_t dot = version.find('.');
    const std::optional<uint32_t> year = parse_decimal<uint32_t>(version.substr(0, dot));
    const std::string rest = dot == std::string::npos ? "0" : version.substr(dot + 1);
    const std::optional<uint32_t> month = parse_decimal<uint32_t>(rest.substr(0, rest.find('.')));
    std::vector<Setting> defaults;
    for (const auto& [since, setting, before] : changed_defaults)
        if (year && month && YearAndMonth(*year, *month) < since)
            defaults.push_back({std::string(setting), std::string(before)});
    return defaults;
}

} // namespace parts
