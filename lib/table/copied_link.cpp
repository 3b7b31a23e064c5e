#include "lib/table/copied_link.h"

#include "formats/base/try_or.h"
#include "lib/table/coverage.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<PartName> part_names_in(const std::string& directory) {
    std::vector<PartName> names;
    for (const DirectoryEntry& entry : try_or([&] { return list_directory(directory); }, std::vector<DirectoryEntry>()))
        if (std::optional<PartName> name = PartName::parse(entry.name))
            names.push_back(std::move(*name));
    return names;
}

} // namespace

std::optional<CopiedLink> CopiedLink::at(const std::string& directory, const DeclaredTable& table) {
    const std::optional<TablePath> path = TablePath::split(directory, {});
    if (!path || path->has_uuid() || !path->freeze.empty() || table.path == path->table ||
        !is_directory(path->disk_root + "/store") || !is_directory(directory))
        return std::nullopt;
    CopiedLink copy{directory, path->disk_root + '/' + table.path};
    const std::vector<PartName> own = part_names_in(directory);
    std::vector<PartName> both = part_names_in(copy.stored);
    const size_t stored = both.size();
    copy.is_up_to_date = own == both;
    both.insert(both.end(), own.begin(), own.end());
    copy.has_own_rows = std::ranges::any_of(find_covering(both), [&](size_t cover) { return cover >= stored; });
    return copy;
}

void CopiedLink::mark(LocatedTable& located) const {
    const std::string cause = "this is a directory in the place of a link, and the server reads " + stored;
    const Error elsewhere = Error::refused(cause, "give that directory").in(directory);
    located.table.unknowns.push_back({Fact::server_state, elsewhere});
    if (!is_up_to_date && is_directory(stored))
        located.table.unknowns.push_back({Fact::all_parts, elsewhere});
    if (has_own_rows)
        located.origin.damage.push_back(
            Error::damaged(cause + ", which lacks some of these parts",
                           "copy the data root again with cp -a or rsync -a, which keep links")
                .in(directory));
}

} // namespace parts
