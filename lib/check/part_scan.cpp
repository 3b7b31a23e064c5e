#include "lib/check/part_scan.h"

#include "formats/base/quoting.h"
#include "formats/base/workers.h"
#include "formats/part/column_reader.h"
#include "lib/rows/part_sizes.h"
#include "lib/rows/source/part_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace parts {
namespace {

constexpr uint64_t most_batch_rows = uint64_t{1} << 16;
constexpr double usual_batch_bytes = 1 << 20;
constexpr uint64_t least_rows_to_share = 4096;

/// Streams of these types may start with a prefix, which their first mark steps over.
bool may_have_prefix(const Type& type) {
    return std::ranges::any_of(
        std::array{TypeId::LowCardinality, TypeId::Map, TypeId::Variant, TypeId::Dynamic, TypeId::JSON},
        [&](TypeId id) { return contains_type(type, id); });
}

/// What reading a stream from its start does not use: the number of marks, their row counts, and the first mark.
void verify_stream_marks(const Part& part, const std::string& stem, bool has_prefix) {
    const Marks marks = part.read_marks(stem);
    const auto wrong = [&](std::string cause) {
        return Error::damaged(std::move(cause)).in(part.path_of(stem + part.mark_format.extension()));
    };
    // Mutations of old servers could leave the final mark out of some columns, and count the last granule as full.
    if (marks.size() != part.granule_count() && marks.size() != part.granule_count() + 1)
        throw wrong(fmt::format("it has {} marks, but the part has {}", marks.size(), part.mark_count()));
    for (size_t mark = 0; part.mark_format.has_row_counts() && mark < part.granule_count(); ++mark) {
        const bool is_last = mark + 1 == part.granule_count();
        if (is_last ? marks.rows(mark) < part.granule_rows(mark) : marks.rows(mark) != part.granule_rows(mark))
            throw wrong(fmt::format("mark {} counts {} rows, but the first column's counts {}", mark, marks.rows(mark),
                                    part.granule_rows(mark)));
    }
    if (part.rows != 0 && !has_prefix && marks.position(0) != Position{})
        throw wrong("mark 0 does not point at the start of the stream");
}

/// One column on its way through a scan. It keeps its first failure, and then reads no further.
class ScanLane {
public:
    ScanLane(const Part& part, const TableDefinition* table, NameAndType column)
        : part_(part), column_(std::move(column)), follows_marks_(!part.granules_guessed) {
        position = part.columns->find(column_.name);
        if (position && (*part.columns)[*position].type->name != column_.type->name)
            position.reset();
        guarded([&] {
            if (position)
                (stored_ = ColumnReader::open(part, *position))->hash_content();
            else
                derived_ = ColumnCursor::open(part, table, column_.name);
        });
    }

    void read(size_t granule, uint64_t first_row, size_t rows) {
        guarded([&] {
            if (stored_ && follows_marks_ && first_row == part_.granule_starts[granule])
                follows_marks_ = marks_hold([&] { stored_->verify_marks(granule); });
            if (values.use_count() == 1)
                values->clear();
            else
                values = std::make_shared<Column>(column_.type);
            stored_ ? stored_->read(rows, *values) : derived_->read(rows, *values);
        });
    }

    void finish() {
        guarded([&] {
            if (!stored_)
                return;
            stored_->verify_end();
            outcome.verified_files = stored_->verified_files();
            for (const std::string& file : part_.is_compact() ? std::vector<std::string>() : stored_->files())
                marks_hold([&] {
                    verify_stream_marks(part_, file.substr(0, file.rfind('.')), may_have_prefix(*column_.type));
                });
        });
    }

    void fail(Error error) {
        if (error.kind != ErrorKind::unreadable) {
            if (error.kind != ErrorKind::damaged)
                error.file.clear();
            error.cause = "column " + quote_name_if_needed(column_.name) + ": " + error.cause;
        }
        outcome.failure = std::move(error);
    }

    std::optional<size_t> position; ///< Among the part's columns, if it is read as stored.
    std::shared_ptr<Column> values;
    DecodedColumn outcome;

private:
    template <class Action>
    void guarded(Action action) try {
        if (!outcome.failure)
            action();
    } catch (const Error& error) {
        fail(error);
    }

    /// Rows are read on past a mark that is wrong.
    template <class Action>
    bool marks_hold(Action action) try {
        action();
        return true;
    } catch (const Error& error) {
        if (!MarkFormat::of_file(error.file))
            throw;
        outcome.wrong_marks.push_back(error);
        return false;
    }

    const Part& part_;
    NameAndType column_;
    bool follows_marks_;
    std::unique_ptr<ColumnReader> stored_;
    std::unique_ptr<ColumnCursor> derived_;
};

/// Columns that are read side by side, and the checks that look at them.
class ScanGroup {
public:
    ScanGroup(const Part& part, const TableDefinition* table) : part_(part), table_(table) {}

    size_t add_column(const NameAndType& column) {
        const auto [known, is_new] = positions_.try_emplace({column.name, column.type->name}, lanes.size());
        if (is_new) {
            lanes.emplace_back(part_, table_, column);
            names_.push_back(column.name);
        }
        return known->second;
    }

    void add_check(RowCheck& check) {
        Watcher& watcher = watchers_.emplace_back(Watcher{&check});
        for (const NameAndType& column : check.columns)
            watcher.lanes.push_back(add_column(column));
    }

    /// `advance` is told of the values of stored columns as they are read.
    void run(const std::function<void(uint64_t)>& advance) {
        try {
            read_all(advance);
        } catch (const Error& error) {
            for (ScanLane& lane : lanes)
                lane.fail(error);
        }
        for (ScanLane& lane : lanes)
            lane.finish();
        for (Watcher& watcher : watchers_)
            show(watcher, [](RowCheck& check) {
                check.finish();
                check.has_passed = true;
            });
    }

    std::vector<ScanLane> lanes;

private:
    struct Watcher {
        RowCheck* check;
        std::vector<size_t> lanes;
    };

    void read_all(const std::function<void(uint64_t)>& advance) {
        const auto has_failed = [](const ScanLane& lane) { return lane.outcome.failure.has_value(); };
        const uint64_t stored = std::ranges::count_if(lanes, [](const ScanLane& lane) { return !!lane.position; });
        const Bursts bursts(part_, names_);
        double row_bytes = 0;
        for (const ColumnFootprint& column : column_footprints(part_, names_))
            row_bytes += column.row_bytes;
        size_t granule = 0;
        for (uint64_t row = 0; row < part_.rows && (lanes.empty() || !std::ranges::all_of(lanes, has_failed));) {
            while (part_.granule_starts[granule + 1] == row)
                ++granule;
            const uint64_t rows = std::min({part_.granule_starts[granule + 1] - row, most_batch_rows,
                                            bursts.rows_within(row, usual_batch_bytes, row_bytes)});
            side_by_side(rows, lanes.size(), [&](size_t i) { lanes[i].read(granule, row, rows); });
            side_by_side(rows, watchers_.size(), [&](size_t i) {
                show(watchers_[i], [&](RowCheck& check) { check.add({block_for(watchers_[i], rows), row, granule}); });
            });
            advance(rows * stored);
            row += rows;
        }
    }

    template <class Body>
    static void side_by_side(uint64_t rows, size_t count, Body body) {
        if (count > 1 && rows * count >= 8 * least_rows_to_share && has_idle_worker())
            return parallel_for(count, body);
        for (size_t i = 0; i < count; ++i)
            body(i);
    }

    [[nodiscard]] Block block_for(const Watcher& watcher, size_t rows) const {
        Block block{.rows = rows};
        for (const size_t lane : watcher.lanes)
            block.add(names_[lane], lanes[lane].values);
        return block;
    }

    /// A check that loses a stored column ends without an outcome: that column's failure says why.
    template <class Action>
    void show(const Watcher& watcher, Action action) const {
        RowCheck& check = *watcher.check;
        for (const size_t i : watcher.lanes) {
            if (const std::optional<Error>& failure = lanes[i].outcome.failure) {
                if (!check.fault && !lanes[i].position && failure->kind != ErrorKind::damaged)
                    check.fault = failure;
                return;
            }
        }
        try {
            if (!check.fault)
                action(check);
        } catch (const Error& error) {
            check.fault = error;
        }
    }

    const Part& part_;
    const TableDefinition* table_;
    std::map<std::pair<std::string, std::string>, size_t> positions_;
    std::vector<std::string> names_;
    std::vector<Watcher> watchers_;
};

} // namespace

void for_each_piece(const Part& part, size_t count, const std::function<void(size_t)>& body) {
    if (part.rows >= least_rows_to_share)
        return parallel_for(count, body);
    for (size_t i = 0; i < count; ++i)
        body(i);
}

std::vector<DecodedColumn> scan_part(const Part& part, const TableDefinition* table, std::span<RowCheck* const> checks,
                                     const std::function<void(double)>& advance) {
    std::vector<DecodedColumn> decoded(part.columns->size());
    const auto run = [&](ScanGroup& group) {
        group.run([&](uint64_t values) {
            if (advance)
                advance(static_cast<double>(values) / static_cast<double>(part.rows) /
                        static_cast<double>(decoded.size()));
        });
        for (ScanLane& lane : group.lanes)
            if (lane.position)
                decoded[*lane.position] = std::move(lane.outcome);
        group.lanes.clear();
    };
    ScanGroup watched(part, table);
    for (RowCheck* check : checks)
        watched.add_check(*check);
    std::vector<bool> is_watched(decoded.size());
    for (const ScanLane& lane : watched.lanes)
        if (lane.position)
            is_watched[*lane.position] = true;

    // A column that no check needs goes at its own pace, and holds its buffers no longer than that takes.
    for_each_piece(part, 1 + decoded.size(), [&](size_t i) {
        if (i == 0 && !checks.empty())
            run(watched);
        if (i == 0 || is_watched[i - 1])
            return;
        ScanGroup alone(part, table);
        alone.add_column((*part.columns)[i - 1]);
        run(alone);
    });
    return decoded;
}

void rescan_part(const Part& part, const TableDefinition* table, RowCheck& check) {
    ScanGroup group(part, table);
    group.add_check(check);
    group.run([](uint64_t) {});
    for (const ScanLane& lane : group.lanes)
        if (lane.outcome.failure)
            throw Error(*lane.outcome.failure);
    if (check.fault)
        throw Error(*check.fault);
}

} // namespace parts
