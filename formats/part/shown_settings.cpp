#include "formats/part/shown_settings.h"

#include <algorithm>

namespace parts {
namespace {

constexpr std::string_view stream_extension = ".bin";

bool names_stream(const Part& part, size_t column, const std::string& stream) {
    if (!part.is_compact())
        return part.find_stream({.name = stream}).has_value();
    return part.substreams && std::ranges::count((*part.substreams)[column].streams, stream) != 0;
}

/// The part's own list, or without one the names of its files, of which some may be hashes.
std::vector<std::string_view> stream_names(const Part& part) {
    std::vector<std::string_view> names;
    if (part.substreams) {
        for (size_t i = 0; i < part.substreams->size(); ++i)
            names.insert(names.end(), (*part.substreams)[i].streams.begin(), (*part.substreams)[i].streams.end());
    } else if (!part.is_compact()) {
        for (const FileChecksum& file : part.checksums.files())
            if (file.name.ends_with(stream_extension))
                names.emplace_back(file.name.data(), file.name.size() - stream_extension.size());
    }
    return names;
}

} // namespace

std::optional<bool> shows_shared_nested_sizes(const Part& part) {
    for (size_t i = 0; i < part.columns->size(); ++i) {
        const auto& [name, type] = (*part.columns)[i];
        const StreamPath path = column_path(name, {}, true);
        if (type->id != TypeId::Array || path.shared_sizes.empty())
            continue;
        if (names_stream(part, i, path.stream + ".size0"))
            return false;
        if (names_stream(part, i, path.shared_sizes + ".size0"))
            return true;
    }
    return std::nullopt;
}

std::optional<bool> shows_escaped_variant_names(const Part& part) {
    constexpr std::string_view discriminators = ".variant_discr";
    std::vector<std::string_view> names = stream_names(part);
    std::ranges::sort(names);
    for (const std::string_view name : names) {
        if (!name.ends_with(discriminators))
            continue;
        const std::string_view variant = name.substr(0, name.size() - discriminators.size() + 1);
        for (auto member = std::ranges::lower_bound(names, variant);
             member != names.end() && member->starts_with(variant); ++member) {
            // Only a type's arguments make the two spellings differ.
            if (member->find('(', variant.size()) != std::string_view::npos)
                return false;
            if (member->find("%28", variant.size()) != std::string_view::npos)
                return true;
        }
    }
    return std::nullopt;
}

NameLengths shown_name_lengths(const Part& part) {
    NameLengths lengths;
    if (part.is_compact())
        return lengths;
    for (const std::string_view name : stream_names(part)) {
        const std::optional<std::string> stem = part.find_stream({.name = std::string(name)});
        if (stem == name)
            lengths.longest_plain = std::max(lengths.longest_plain, name.size());
        else if (stem)
            lengths.shortest_hashed = std::min(lengths.shortest_hashed, name.size());
    }
    return lengths;
}

} // namespace parts
