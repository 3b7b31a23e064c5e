#include "lib/build/index_sinks.h"

#include "formats/base/workers.h"
#include "lib/index/omission.h"
#include "lib/rows/row_source.h"

#include <deque>

namespace parts {
namespace {

/// Regroups the rows into whole granules for a DerivedWriter, and lets idle threads prepare them.
class IndexSink final : public PartSink {
public:
    IndexSink(const PartRecipe& recipe, std::shared_ptr<DerivedWriter> writer)
        : recipe_(recipe), writer_(std::move(writer)) {}

    [[nodiscard]] std::vector<NameAndType> columns() const override { return writer_->columns(); }

    void add(const Block& rows, std::span<const uint32_t> granule_starts) override {
        if (!writer_->needs_whole_granules())
            return writer_->columns().empty() ? void() : writer_->prepare(rows, {})();
        size_t begin = 0;
        for (const uint32_t start : granule_starts) {
            open_rows_ += start - std::exchange(begin, start);
            close_granule();
        }
        if (!next_.granule_rows.empty()) {
            next_.rows.push_back({rows, 0, begin});
            hand_over();
        }
        next_.rows.push_back({rows, begin, rows.rows});
        open_rows_ += rows.rows - begin;
    }

    void finish() override {
        close_granule();
        if (!next_.granule_rows.empty())
            hand_over();
        commit(0);
        if (const std::optional<std::string> notice = writer_->finish())
            recipe_.notify(*notice);
    }

private:
    struct Granules {
        std::vector<BlockRange> rows;
        uint64_t first_row = 0;
        size_t first_granule = 0;
        std::vector<uint64_t> granule_rows;
    };
    struct Job {
        Granules granules;
        DerivedWriter::Commit commit;
        std::optional<SideTask> task;
    };

    void close_granule() {
        if (open_rows_ != 0)
            next_.granule_rows.push_back(open_rows_);
        closed_rows_ += std::exchange(open_rows_, 0);
    }

    void hand_over() {
        commit(thread_count());
        Job& job = jobs_.emplace_back();
        const size_t granules = next_.first_granule + next_.granule_rows.size();
        job.granules = std::exchange(next_, {.first_row = closed_rows_, .first_granule = granules});
        const auto prepare = [this, &job] {
            auto& [rows, first_row, first_granule, granule_rows] = job.granules;
            job.commit = writer_->prepare(join_ranges(std::move(rows)), {first_row, first_granule, granule_rows});
        };
        if (SideTask::is_welcome())
            job.task.emplace(prepare);
        else
            run_unshared(prepare);
        commit(SIZE_MAX);
    }

    /// Commits the jobs that are done, and waits until no more than `leave` are left.
    void commit(size_t leave) {
        for (; !jobs_.empty(); jobs_.pop_front()) {
            Job& oldest = jobs_.front();
            if (oldest.task && !oldest.task->is_done() && jobs_.size() <= leave)
                return;
            if (oldest.task)
                oldest.task->wait();
            oldest.commit();
        }
    }

    const PartRecipe& recipe_;
    std::shared_ptr<DerivedWriter> writer_;
    Granules next_;
    uint64_t closed_rows_ = 0;
    uint64_t open_rows_ = 0;
    std::deque<Job> jobs_;
};

} // namespace

void plan_indexes(PartRecipe& recipe, std::vector<std::string>& notices) {
    std::vector<NameAndType> stored;
    for (const OutputColumn& column : recipe.columns)
        stored.push_back({column.name, column.type});
    recipe.indexes = plan_index_writers(recipe.table, stored, recipe.layout, recipe.like,
                                        recipe.keeps_all_rows ? recipe.origins : Sources{}, notices);
}

void add_index_sinks(const PartRecipe& recipe, PartFiles& files, Sinks& sinks) {
    for (const WriterFactory& open : recipe.indexes)
        for (std::shared_ptr<DerivedWriter>& writer : open(files))
            sinks.push_back(std::make_unique<IndexSink>(recipe, std::move(writer)));
}

} // namespace parts
