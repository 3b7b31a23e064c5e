#include "lib/build/install/write_options.h"

#include "formats/storage/file_system.h"
#include "lib/build/install/staging.h"
#include "lib/schema/setting_classes.h"
#include "lib/table/in_place.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>

namespace parts {
namespace {

void require_known_settings(const TableDefinition& table, const WriteOptions& options) {
    for (const Setting& setting : table.settings.others) {
        const TableSettingClass kind = class_of_table_setting(setting.name);
        if (kind == TableSettingClass::unknown && std::ranges::count(options.ignored_settings, setting.name) == 0)
            throw Error::refused("the table's setting " + setting.name +
                                     " is not known, and may change what a part holds",
                                 "if it has no bearing on merges, add --ignore-setting " + shell_quote(setting.name));
        if (kind == TableSettingClass::refused_in_place && options.output.empty() && setting.value != "0")
            throw Error::refused("--in-place cannot work on a table with " + setting.name,
                                 "write to --output DIR and attach the result");
    }
}

std::string nearest_existing(std::string path) {
    while (!path_exists(path))
        path = parent_path(path);
    return real_path(path);
}

void require_apart_from_inputs(const TableSnapshot& table, const std::string& output) {
    const std::string existing = nearest_existing(output);
    std::vector<std::string> directories{table.directory};
    for (const TableHome& home : table.homes)
        directories.push_back(home.directory);
    std::erase_if(directories, [](const std::string& directory) { return !path_exists(directory); });
    for (const std::string& directory : directories) {
        const std::string real = real_path(directory);
        if (path_exists(output) && existing == real)
            throw Error::usage("--output names the directory that holds the sources", "use --in-place for that");
        if (path_exists(output) && is_within(real, existing) &&
            is_staging_name(
                real.substr(existing.size() + 1, real.find('/', existing.size() + 1) - existing.size() - 1)))
            throw Error::usage("the sources lie in what an earlier run left in --output, which this run would remove",
                               "move them out, or choose another directory");
        if (!is_within(existing, real))
            continue;
        for (const FoundPart& part : table.parts)
            if (path_exists(part.place.directory) && is_within(existing, real_path(part.place.directory)))
                throw Error::usage("--output lies inside the part " + part.entry, "choose another directory");
    }
}

} // namespace

std::string output_directory(const TableSnapshot& table, const WriteOptions& options, const Sources& sources,
                             uint64_t bytes) {
    if (!table.projection.empty())
        throw Error::usage("a projection is written together with its part",
                           "give the part's or the table's directory");
    if (sources.empty()) {
        table.require_reach();
        require_known_settings(table.require_definition(), options);
    }
    if (options.output.empty())
        return in_place_directory(table, sources, options.checks_space && !options.dry_run ? bytes : 0);
    if (sources.empty())
        require_apart_from_inputs(table, options.output);
    return options.output;
}

uint64_t space_needed(const Sources& sources) {
    uint64_t bytes = 0;
    for (const Part* source : sources)
        bytes += source->bytes_on_disk();
    // The margin that a server reserves for a merge.
    return bytes + bytes / 10;
}

void require_space(const std::map<std::string, uint64_t>& bytes_by_directory) {
    std::map<dev_t, uint64_t> needed;
    for (const auto& [directory, bytes] : bytes_by_directory) {
        const std::string existing = nearest_existing(directory);
        struct stat status{};
        struct statvfs space{};
        // Some network file systems report no size.
        if (stat(existing.c_str(), &status) != 0 || statvfs(existing.c_str(), &space) != 0 || space.f_blocks == 0)
            continue;
        const uint64_t available = uint64_t{space.f_bavail} * space.f_frsize;
        if (const uint64_t total = needed[status.st_dev] += bytes; total > available)
            throw Error::output(
                fmt::format("the new parts may need {}, and {} is free", format_bytes(total), format_bytes(available)),
                "free some space, or do less at a time with --partition; if the parts will be smaller than their "
                "sources, add --no-space-check")
                .in(directory);
    }
}

std::vector<Sources> by_partition(const std::vector<Part>& parts) {
    std::vector<Sources> groups;
    for (const Part& part : parts) {
        if (groups.empty() || groups.back().front()->name.partition != part.name.partition)
            groups.emplace_back();
        groups.back().push_back(&part);
    }
    return groups;
}

} // namespace parts
