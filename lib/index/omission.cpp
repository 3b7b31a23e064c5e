#include "lib/index/omission.h"

#include "formats/base/quoting.h"
#include "lib/index/skip_index.h"
#include "lib/index/statistics/statistics_writer.h"
#include "lib/index/statistics/stored_statistics.h"

#include <algorithm>

namespace parts {
namespace {

std::vector<const SkipIndexDefinition*> indexes_built_on_merge(const TableDefinition& table) {
    const std::vector<std::string> excluded = listed_names(table.settings.exclude_materialize_skip_indexes_on_merge);
    std::vector<const SkipIndexDefinition*> indexes;
    for (const SkipIndexDefinition& index : table.indexes)
        if (table.settings.materialize_skip_indexes_on_merge && std::ranges::count(excluded, index.name) == 0)
            indexes.push_back(&index);
    return indexes;
}

} // namespace

std::vector<WriterFactory> plan_index_writers(const TableDefinition& table, const std::vector<NameAndType>& columns,
                                              const PartLayout& layout, std::span<const Part* const> like,
                                              std::vector<const Part*> unchanged, std::vector<std::string>& notices) {
    const DerivedOutput output{layout, table.settings, like};
    std::vector<WriterFactory> writers;
    const auto attempt = [&](const auto& plan, const auto& notice) {
        try {
            if (auto writer = plan())
                writers.push_back(std::move(writer));
        } catch (const Error& error) {
            if (error.kind != ErrorKind::refused)
                throw;
            notices.push_back(notice(error.cause));
        }
    };
    for (const SkipIndexDefinition* index : indexes_built_on_merge(table))
        attempt([&] { return SkipIndex::bind(*index)->plan_writer(output); },
                [&](const std::string& cause) { return left_out_notice(*index, cause); });
    attempt([&] { return plan_statistics_writer(table, columns, output, std::move(unchanged)); },
            [](const std::string& cause) {
                return "column statistics are left out (" + cause +
                       "); the server builds them in its next merge, or on MATERIALIZE STATISTICS";
            });
    return writers;
}

std::vector<Omission> omissions_in(const TableDefinition& table, const Part& written,
                                   std::span<const Part* const> sources) {
    std::vector<Omission> omissions;
    if (written.rows == 0)
        return omissions;
    for (const SkipIndexDefinition* index : indexes_built_on_merge(table))
        if (!written.find_skip_index(index->name))
            omissions.push_back({Omission::Kind::index, index->name});
    if (!table.settings.materialize_statistics_on_merge)
        return omissions;
    for (std::string& column : columns_lacking_statistics(table, written))
        omissions.push_back({Omission::Kind::statistics, std::move(column)});
    const auto has_any = [](const Part* part) { return has_statistics(*part); };
    if (!has_statistics(written) && std::ranges::any_of(sources, has_any))
        omissions.push_back({Omission::Kind::statistics, {}});
    return omissions;
}

std::string materialize_command(const Omission& omission) {
    if (omission.kind == Omission::Kind::index)
        return "MATERIALIZE INDEX " + quote(omission.name, '`');
    return "MATERIALIZE STATISTICS " + (omission.name.empty() ? "ALL" : quote(omission.name, '`'));
}

} // namespace parts
