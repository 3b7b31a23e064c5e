#include "formats/part/known_files.h"

#include <algorithm>

namespace parts {
namespace {

constexpr std::string_view known_file_names[] = {"count.txt",          "partition.dat",     "primary.cidx",
                                                 "serialization.json", "skp_idx.packed",    "ttl.txt",
                                                 "uuid.txt",           "statistics.packed", "source_parts.dat"};
/// Names before these may be hashed.
constexpr std::string_view known_file_extensions[] = {".bin", ".idx", ".idx2", ".stat", ".stats", projection_suffix};

} // namespace

bool is_known_file(std::string_view name) {
    // A skip index can always be left out, whatever its files are.
    return std::ranges::any_of(known_file_extensions, [&](std::string_view end) { return name.ends_with(end); }) ||
           MarkFormat::of_file(name) || std::ranges::count(known_file_names, name) != 0 ||
           is_unlisted_by_design(name) || (name.starts_with("skp_idx_") && name.find("mrk") == std::string_view::npos);
}

std::vector<std::string> unknown_files(const Part& part) {
    std::vector<std::string> unknown;
    for (const FileChecksum& file : part.checksums.files())
        if (part.has_hashes && !is_known_file(file.name))
            unknown.push_back(file.name);
    return unknown;
}

void require_known_files(const Part& part) {
    if (const std::vector<std::string> unknown = unknown_files(part); !unknown.empty())
        throw Error::refused("this kind of file is not supported").in(part.path_of(unknown.front()));
}

} // namespace parts
