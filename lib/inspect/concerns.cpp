#include "lib/inspect/concerns.h"

#include "formats/base/quoting.h"
#include "lib/inspect/too_many_parts.h"
#include "lib/wording/wording.h"

#include <fmt/core.h>

#include <algorithm>

namespace parts {
namespace {

/// A table in use always has some rows that wait for a merge to remove them.
constexpr uint64_t least_removable_percent = 10;

class ConcernFinder {
public:
    ConcernFinder(const TableOverview& overview, const TableRemedies& remedies)
        : overview_(overview), remedies_(remedies),
          parts_with_rows_(std::ranges::count_if(overview.parts, &ListedPart::holds_rows)) {}

    std::vector<Concern> run() {
        find_faults();
        std::ranges::move(find_too_many_parts(overview_, remedies_), std::back_inserter(concerns_));
        find_pending_mutations();
        find_removable_rows();
        find_incomplete_projections();
        find_incomplete_indexes();
        find_old_codecs();
        return std::move(concerns_);
    }

private:
    [[nodiscard]] std::string of_all_parts(size_t parts) const {
        return format_count(parts) + " of " + counted(parts_with_rows_, "part");
    }

    void find_faults() {
        const uint64_t broken = overview_.count_faults(ErrorKind::damaged);
        if (broken != 0)
            concerns_.push_back(
                {"broken_parts", counted(broken, "part is", "parts are") + " broken.", {{remedies_.command("check")}}});
        if (!overview_.intersections.empty())
            concerns_.push_back({"intersecting_parts",
                                 "Parts intersect, which keeps the table from loading.",
                                 {{remedies_.command("check")}}});
    }

    void find_pending_mutations() {
        if (overview_.mutations.empty())
            return;
        const PendingWork& first = overview_.mutations.front();
        std::string text = fmt::format("{} has yet to change {}", first.name, counted(first.parts, "part"));
        if (overview_.mutations.size() > 1)
            text += ", and holds up " + counted(overview_.mutations.size() - 1, "later mutation");
        concerns_.push_back({"pending_mutations", text + ". One that fails stays pending until it is killed.",
                             remedies_.finish_mutations()});
    }

    void find_removable_rows() {
        const RowTotals& rows = overview_.rows;
        const auto add = [&](const char* kind, uint64_t count, std::string_view state, Remedy remedy) {
            if (count != 0 && count * 100 >= rows.stored() * least_removable_percent)
                concerns_.push_back({kind,
                                     fmt::format("{} of the rows {}, and still take space.",
                                                 format_percent(count, rows.stored()), state),
                                     std::move(remedy), true});
        };
        add("deleted_rows", rows.deleted, "are deleted", remedies_.remove_deleted_rows());
        add("expired_rows", rows.expired, "have expired", remedies_.remove_expired_rows());
    }

    void find_incomplete_projections() {
        for (const ProjectionCoverage& projection : overview_.projections) {
            if (!projection.is_incomplete())
                continue;
            const std::string_view state = projection.broken_in.empty()      ? "missing from"
                                           : projection.missing_from.empty() ? "broken in"
                                                                             : "missing or broken in";
            const std::string parts = of_all_parts(projection.missing_from.size() + projection.broken_in.size());
            concerns_.push_back(
                {"missing_projection",
                 fmt::format("Projection {} is {} {}.", quote_name_if_needed(projection.name), state, parts),
                 remedies_.materialize_projection(projection.name)});
        }
    }

    void find_incomplete_indexes() {
        for (const IndexCoverage& index : overview_.indexes) {
            const std::string name = quote_name_if_needed(index.definition->name);
            if (!index.missing_from.empty())
                concerns_.push_back(
                    {"missing_index",
                     fmt::format("Index {} is missing from {}.", name, of_all_parts(index.missing_from.size())),
                     {.statements = remedies_.statement("ALTER", "MATERIALIZE INDEX " + name)}});
        }
    }

    void find_old_codecs() {
        std::set<std::string> columns;
        std::set<std::string> partitions;
        size_t parts = 0;
        for (const ListedPart& listed : overview_.parts) {
            if (listed.old_codec_columns.empty())
                continue;
            for (const std::string& column : listed.old_codec_columns)
                columns.insert(quote_name_if_needed(column));
            partitions.insert(listed.found.place.name.partition);
            ++parts;
        }
        if (parts != 0)
            concerns_.push_back(
                {"old_codec",
                 fmt::format("{} {} {} still in an old codec in {}.", columns.size() == 1 ? "Column" : "Columns",
                             join_first({columns.begin(), columns.end()}), columns.size() == 1 ? "is" : "are",
                             of_all_parts(parts)),
                 remedies_.merge(partitions)});
    }

    const TableOverview& overview_;
    const TableRemedies& remedies_;
    size_t parts_with_rows_;
    std::vector<Concern> concerns_;
};

} // namespace

std::vector<Concern> find_concerns(const TableOverview& overview, const TableRemedies& remedies) {
    if (!overview.table.is_whole || overview.table.is_detached || overview.table.is_dropped)
        return {};
    return ConcernFinder(overview, remedies).run();
}

} // namespace parts
