#include "lib/check/checked_table.h"

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

/// A link that dangles takes a name too.
bool is_taken(const std::string& path) {
    std::error_code unknown;
    return std::filesystem::exists(std::filesystem::symlink_status(path, unknown));
}

} // namespace

RepairSite::RepairSite(const CheckedTable& table) {
    const FoundTable& found = table.found;
    is_open_ = !found.is_snapshot && !found.is_detached && !found.is_dropped && found.projection.empty() &&
               table.found.why_unknown(Fact::all_parts) == nullptr &&
               (!found.data_root.empty() || is_taken(found.directory + "/detached") ||
                is_taken(found.directory + "/format_version.txt"));
    const auto is_used = [&](const TableHome& home) { return is_taken(home.directory + '/' + work_name_); };
    for (int number = 1; work_name_.empty() || std::ranges::any_of(found.homes, is_used); ++number)
        work_name_ = "repair_" + std::to_string(number);
}

Move RepairSite::to_detached(const FoundPart& part, std::string_view reason) const {
    const std::string& from = part.place.directory;
    if (!is_open_ || !part.place.storage.traits().has_local_directories)
        return {from};
    const std::string first = parent_path(from) + "/detached/" + std::string(reason) + '_' + part.entry;
    std::string to = first;
    for (int attempt = 1; is_taken(to); ++attempt)
        to = first + "_try" + std::to_string(attempt);
    return {from, to};
}

std::string RepairSite::work_path(const std::string& home, const std::string& name) const {
    return home + '/' + work_name_ + '/' + name;
}

} // namespace parts
