#include "lib/diff/diff_tables.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/diff/reading.h"
#include "lib/scan/bound_scan.h"
#include "lib/scan/definition_fit.h"
#include "lib/scan/zone_fit.h"

#include <algorithm>
#include <map>

namespace parts {
namespace {

/// Partitions are worked on together until they have this many parts, so that small ones keep all threads busy.
constexpr size_t parts_loaded_together = 256;

/// The parts that one table has of a partition.
struct Half {
    std::vector<PartPlace> places;
    std::vector<Part> parts;
    Digest digest;
    std::optional<Error> fault;
};

struct PartitionPair {
    std::string id;
    std::array<Half, 2> halves;
};

std::vector<PartitionPair> pair_partitions(TablePair tables, const ComparisonPlan& plan, const DiffOptions& options) {
    std::map<std::string, PartitionPair> by_id;
    for (size_t side = 0; side < 2; ++side)
        for (PartPlace& place : tables[side]->selected_places())
            if (options.partitions.empty() || std::ranges::count(options.partitions, place.name.partition) != 0)
                by_id[plan.by_partition ? place.name.partition : "all"].halves[side].places.push_back(std::move(place));
    for (const std::string& wanted : options.partitions)
        if (!by_id.contains(wanted))
            throw Error::usage("neither table has a partition with the id " + quote(wanted),
                               "parts inspect lists the ids");
    std::vector<PartitionPair> pairs;
    pairs.reserve(by_id.size());
    for (auto& [id, pair] : by_id)
        pairs.push_back({id, std::move(pair.halves)});
    return pairs;
}

class Comparer {
public:
    Comparer(TablePair tables, const ComparisonPlan& plan, const DiffOptions& options)
        : tables_(tables), plan_(plan), options_(options) {}

    std::vector<PartitionDiff> compare(std::span<PartitionPair> pairs) const {
        parallel_for(2 * pairs.size(), [&](size_t i) { load(pairs[i / 2].halves[i % 2], i % 2, plan_.merged); });
        read(pairs, plan_.merged);
        std::vector<PartitionDiff> results;
        for (PartitionPair& pair : pairs) {
            const auto refusal = std::ranges::find_if(
                pair.halves, [](const Half& half) { return half.fault && half.fault->kind == ErrorKind::refused; });
            results.push_back(plan_.merged && refusal != pair.halves.end()
                                  ? compare_unmerged(pair, *refusal->fault)
                                  : conclude(pair, plan_.merged, plan_.why_not_merged));
            pair.halves = std::array<Half, 2>();
        }
        return results;
    }

private:
    void load(Half& half, size_t side, bool merged) const {
        const TableSnapshot& table = *tables_[side];
        half.fault.reset();
        try {
            half.parts = table.load(half.places);
            std::erase_if(half.parts, [](const Part& part) { return part.rows == 0; });
            Sources parts;
            for (const Part& part : half.parts) {
                parts.push_back(&part);
                if (options_.columns.empty() && table.definition)
                    require_no_column_left_out(*table.definition, part);
                else if (options_.columns.empty())
                    require_columns(part, plan_.stored[side]);
            }
            if (table.definition)
                require_confirmed_rows(table, parts, merged);
        } catch (const Error& error) {
            half.fault = error;
        }
    }

    /// The rows must not rest on a given engine or an assumed time zone that the parts leave in doubt.
    void require_confirmed_rows(const TableSnapshot& table, const Sources& parts, bool merged) const {
        ZoneUses uses;
        if (merged) {
            require_signs_of_folding(table, parts);
            uses.add_merging(*table.definition);
        }
        uses.add_reading(*table.definition, parts, merged ? std::vector<std::string>() : options_.columns);
        require_fitting_zone(table, parts, uses);
    }

    static void require_columns(const Part& part, const std::vector<NameAndType>& expected) {
        if (names_of(visible_columns(part)) != names_of(expected))
            throw Error::refused("this part has other columns than the table's first",
                                 "give the definition with --schema, or choose common columns with --columns")
                .in(part.directory);
    }

    void read(std::span<PartitionPair> pairs, bool merged) const {
        std::vector<Reading> readings;
        std::vector<Half*> owners;
        for (size_t i = 0; i < 2 * pairs.size(); ++i) {
            Half& half = pairs[i / 2].halves[i % 2];
            half.digest = Digest(plan_.columns.size());
            for (size_t part = 0; part < half.parts.size() && !half.fault; ++part) {
                if (part == 0 || !merged) {
                    readings.push_back({*tables_[i % 2], {}, merged});
                    owners.push_back(&half);
                }
                readings.back().parts.push_back(&half.parts[part]);
            }
        }
        std::vector<uint64_t> bytes;
        for (const Reading& reading : readings)
            bytes.push_back(reading.bytes(plan_));
        std::vector<Half> outcomes(readings.size());
        parallel_within_budget(bytes, [&](size_t i) {
            try {
                outcomes[i].digest = readings[i].digest(plan_);
            } catch (const Error& error) {
                outcomes[i].fault = error;
            }
        });
        for (size_t i = 0; i < readings.size(); ++i) {
            if (!outcomes[i].fault)
                owners[i]->digest.add(outcomes[i].digest);
            else if (!owners[i]->fault)
                owners[i]->fault = outcomes[i].fault;
        }
    }

    /// Rows that cannot be merged here can still turn out to be the same.
    PartitionDiff compare_unmerged(PartitionPair& pair, Error why_not_merged) const {
        for (size_t side = 0; side < 2; ++side)
            load(pair.halves[side], side, false);
        read({&pair, 1}, false);
        return conclude(pair, false, std::move(why_not_merged));
    }

    [[nodiscard]] PartitionDiff conclude(const PartitionPair& pair, bool merged,
                                         const std::optional<Error>& why_not_merged) const {
        PartitionDiff result{.id = pair.id, .merged = merged};
        for (size_t side = 0; side < 2; ++side) {
            if (!pair.halves[side].fault)
                result.rows[side] = pair.halves[side].digest.rows;
            else if (!result.why_unknown)
                result.why_unknown = pair.halves[side].fault;
        }
        if (result.why_unknown)
            return result;
        const Digest& a = pair.halves[0].digest;
        const Digest& b = pair.halves[1].digest;
        const bool is_mismatched = a.rows != 0 && !plan_.mismatched.empty();
        if (a.rows == b.rows && a.whole_rows == b.whole_rows && !is_mismatched) {
            result.sameness = Sameness::same;
            return result;
        }
        const bool is_certain = a.rows != b.rows || a.stable_rows != b.stable_rows || is_mismatched;
        if (a.rows == b.rows) {
            result.columns = plan_.mismatched;
            for (const size_t i : differing_columns(a, b, plan_.columns))
                if (!is_certain || !plan_.columns[i].is_unstable)
                    result.columns.push_back(plan_.columns[i].name);
        }
        if (why_not_merged && !is_mismatched)
            result.why_unknown =
                Error::refused("the stored rows differ, and may or may not merge to the same: " + why_not_merged->cause,
                               why_not_merged->remedy);
        else if (!is_certain)
            result.why_unknown =
                Error::refused("only sums of floats or aggregate states differ, as they can after the same rows were "
                               "merged in another order",
                               "compare their values on the servers, or leave them out with --columns");
        else
            result.sameness = Sameness::different;
        return result;
    }

    TablePair tables_;
    const ComparisonPlan& plan_;
    const DiffOptions& options_;
};

/// What a server has yet to do to one table, it may have done to the other.
void note_work_in_flight(TablePair tables, std::vector<std::string>& notices) {
    const auto has_mutation = [](const TableSnapshot* table) {
        return !table->mutations.empty() && std::ranges::any_of(table->selected_places(), [&](const PartPlace& place) {
            return place.name.data_version() < table->mutations.back().number;
        });
    };
    const auto expires_rows = [](const TableSnapshot* table) {
        return table->definition && (std::ranges::any_of(table->definition->ttl,
                                                         [](const TtlRule& rule) {
                                                             return rule.action == TtlAction::remove ||
                                                                    rule.action == TtlAction::group_by;
                                                         }) ||
                                     std::ranges::any_of(table->definition->columns,
                                                         [](const ColumnDefinition& column) { return !!column.ttl; }));
    };
    if (std::ranges::any_of(tables, has_mutation))
        notices.emplace_back("a mutation is pending, which may account for a difference");
    if (std::ranges::any_of(tables, expires_rows))
        notices.emplace_back("a TTL that has been applied to only one of the tables may account for a difference");
}

} // namespace

Sameness TableDiff::sameness() const {
    for (const Sameness decisive : {Sameness::different, Sameness::unknown})
        if (std::ranges::count(partitions, decisive, &PartitionDiff::sameness) != 0)
            return decisive;
    return Sameness::same;
}

TableDiff diff_tables(TablePair tables, const DiffOptions& options,
                      const std::function<void(uint64_t parts_done, uint64_t parts)>& progress) {
    for (const TableSnapshot* table : tables)
        if (table->is_whole)
            table->require(Fact::all_parts);
    const ComparisonPlan plan = plan_comparison(tables, options);
    for (const TableSnapshot* table : tables)
        require_fitting_definition(*table, {.keys = plan.merged});
    std::vector<PartitionPair> pairs = pair_partitions(tables, plan, options);
    const auto parts_in = [](const PartitionPair& pair) {
        return pair.halves[0].places.size() + pair.halves[1].places.size();
    };
    uint64_t total = 0;
    for (const PartitionPair& pair : pairs)
        total += parts_in(pair);

    TableDiff diff{.notices = plan.notices};
    const Comparer comparer(tables, plan, options);
    uint64_t done = 0;
    for (size_t begin = 0, end = 0; begin < pairs.size(); begin = end) {
        progress(done, total);
        for (const uint64_t before = done; end < pairs.size() && done - before < parts_loaded_together; ++end)
            done += parts_in(pairs[end]);
        std::ranges::move(comparer.compare(std::span(pairs).subspan(begin, end - begin)),
                          std::back_inserter(diff.partitions));
    }
    if (diff.sameness() == Sameness::different)
        note_work_in_flight(tables, diff.notices);
    return diff;
}

} // namespace parts
