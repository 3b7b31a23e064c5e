#include "lib/check/projection_comparison.h"

#include "formats/base/memory.h"
#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "lib/rows/projection_rows.h"
#include "lib/wording/wording.h"

#include <algorithm>

namespace parts {
namespace {

class StoredSide final : public RowCheck {
public:
    StoredSide(const Part& stored, const ComparedColumns& compared, ProjectionTally& tally)
        : RowCheck(FindingKind::projection_mismatch, {}), tally_(tally) {
        for (const auto* positions : {&compared.values, &compared.aggregates})
            for (const size_t position : *positions)
                columns.push_back(
                    (*stored.columns)[stored.columns->find(compared.projection.table->columns[position].name).value()]);
    }

    void add(const RowBatch& batch) override { tally_.add_stored(batch.block); }

private:
    ProjectionTally& tally_;
};

class ParentSide final : public RowCheck {
public:
    ParentSide(const Part& parent, const ComparedColumns& compared, DeletedRows deleted, ProjectionTally& tally)
        : RowCheck(FindingKind::projection_mismatch, with_row_mask(parent, compared.projection.parent_columns)),
          compared_(compared), deleted_(deleted), tally_(tally) {}

    void add(const RowBatch& batch) override {
        const ProjectionDefinition& projection = compared_.projection;
        Block block = deleted_ == DeletedRows::drop ? live_rows(batch.block) : batch.block;
        if (block.rows != 0)
            block = selected_rows(projection, std::move(block));
        if (block.rows == 0)
            return;
        std::vector<ColumnPtr> values;
        values.reserve(compared_.values.size());
        for (const size_t position : compared_.values)
            values.push_back(projected_value(projection, position, block));
        tally_.add_parent(block, values);
    }

private:
    const ComparedColumns& compared_;
    DeletedRows deleted_;
    ProjectionTally& tally_;
};

std::vector<ExprPtr> inputs_of(const ComparedColumns& compared, size_t position) {
    const ProjectionDefinition& projection = compared.projection;
    return position < projection.values.size() ? std::vector{projection.values[position]}
                                               : compared.call(position).arguments;
}

/// Whether a stored column can be made again from the parent, byte for byte.
bool can_compare_column(const Part& parent, const Part& stored, const ComparedColumns& compared, size_t position) {
    const ColumnDefinition& column = compared.projection.table->columns[position];
    const auto found = stored.columns->find(column.name);
    if (!found || column.obstacle || contains_type(*column.type, TypeId::JSON) ||
        without_low_cardinality((*stored.columns)[*found].type)->name != without_low_cardinality(column.type)->name)
        return false;
    const std::vector<ExprPtr> inputs = inputs_of(compared, position);
    return std::ranges::all_of(inputs, [](const ExprPtr& input) { return input->type && input->deterministic; }) &&
           stores_as_declared(parent, required_columns(inputs));
}

/// Each thread may be checking a part, with all its projections at once.
uint64_t tally_bytes(const TableDefinition& table) {
    return std::clamp<uint64_t>(memory_budget().most_bytes() / thread_count() / table.projections.size(), 2 << 20,
                                48 << 20);
}

} // namespace

ProjectionComparison::ProjectionComparison(const DefinedPart& parent, const ProjectionDefinition& projection,
                                           const Part& stored)
    : parent_(parent), stored_(stored), columns_{projection},
      subject_("whether projection " + quote_name_if_needed(projection.name) + " agrees with its parent") {
    for (size_t position = 0; position < projection.table->columns.size(); ++position) {
        if (can_compare_column(parent.part, stored, columns_, position))
            (position < projection.values.size() ? columns_.values : columns_.aggregates).push_back(position);
        else
            undecided_.insert(projection.table->columns[position].name);
    }
    const bool lacks_keys = projection.is_aggregate && columns_.values.size() < projection.values.size();
    if (lacks_keys || (projection.where && !stores_as_declared(parent.part, required_columns(*projection.where)))) {
        parent.log.not_checked(
            subject_ + ": " +
            (projection.obstacle ? projection.obstacle->cause : "a column was added or changed since"));
        return;
    }
    tally_ = ProjectionTally::create(columns_, stored, tally_bytes(parent.table));
}

void ProjectionComparison::watch_projection(RowChecks& checks) {
    if (tally_)
        stored_side_ = checks.emplace_back(std::make_unique<StoredSide>(stored_, columns_, *tally_)).get();
}

void ProjectionComparison::watch_parent(RowChecks& checks) {
    if (stored_side_ != nullptr && stored_side_->has_passed)
        parent_side_ =
            checks.emplace_back(std::make_unique<ParentSide>(parent_.part, columns_, DeletedRows::drop, *tally_)).get();
}

void ProjectionComparison::conclude() {
    if (parent_side_ == nullptr || !parent_side_->has_passed)
        return;
    parent_.log.attempt(FindingKind::projection_mismatch, [&] {
        const std::string cause = std::exchange(tally_, nullptr)->disagreement(undecided_);
        if (!cause.empty())
            explain(cause);
    });
    if (!undecided_.empty())
        parent_.log.not_checked(subject_ + " in " + join_first({undecided_.begin(), undecided_.end()}));
}

bool ProjectionComparison::agrees_on_rereading(const ComparedColumns& columns, DeletedRows deleted) {
    const auto tally = ProjectionTally::create(columns, stored_, tally_bytes(parent_.table));
    StoredSide stored(stored_, columns, *tally);
    rescan_part(stored_, nullptr, stored);
    ParentSide parent(parent_.part, columns, deleted, *tally);
    rescan_part(parent_.part, &parent_.table, parent);
    return tally->disagreement(undecided_).empty();
}

void ProjectionComparison::explain(const std::string& cause) {
    const auto mismatch = [](std::string what) {
        return Error::damaged(std::move(what), "queries that use it give wrong results; rebuild it");
    };
    if (parent_.part.columns->find(std::string(row_exists_column)) && agrees_on_rereading(columns_, DeletedRows::keep))
        throw mismatch("the projection still holds the rows that a DELETE removed from its parent");

    // The difference is certain if it remains in the columns that no time zone changes.
    const auto is_doubted = [&](size_t position) {
        return parent_.check_context.doubts(inputs_of(columns_, position));
    };
    ComparedColumns certain = columns_;
    const size_t doubted = std::erase_if(certain.values, is_doubted) + std::erase_if(certain.aggregates, is_doubted);
    const ExprPtr& where = columns_.projection.where;
    if ((where && parent_.check_context.doubts(*where)) ||
        (doubted != 0 && agrees_on_rereading(certain, DeletedRows::drop)))
        throw zone_doubt("projection " + quote_name_if_needed(columns_.projection.name));
    throw mismatch("the projection disagrees with its parent: " + cause);
}

} // namespace parts
