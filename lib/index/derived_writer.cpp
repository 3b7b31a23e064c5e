#include "lib/index/derived_writer.h"

#include "formats/part/part_writer.h"

namespace parts {

bool is_of_recent_server(const PartLayout& layout) {
    return layout.serialization_file.value_or(0) >= 1 && layout.versions.propagate;
}

std::vector<std::string> listed_names(std::string_view list) {
    constexpr std::string_view separators = ", \t\n`\"'";
    std::vector<std::string> names;
    for (size_t begin = 0; (begin = list.find_first_not_of(separators, begin)) != list.npos;) {
        names.emplace_back(list.substr(begin, list.find_first_of(separators, begin) - begin));
        begin += names.back().size();
    }
    return names;
}

} // namespace parts
