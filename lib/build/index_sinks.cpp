#include "lib/build/index_sinks.h"

#include "formats/base/workers.h"
#include "lib/index/omission.h"

#include <deque>

namespace parts {
namespace {

/// Lets idle threads prepare the windows of a DerivedWriter.
class IndexSink final : public PartSink {
public:
    IndexSink(const PartRecipe& recipe, std::shared_ptr<DerivedWriter> writer)
        : recipe_(recipe), writer_(std::move(writer)) {}

    [[nodiscard]] std::vector<NameAndType> columns() const override { return writer_->columns(); }
    [[nodiscard]] bool ignores_order() const override { return writer_->ignores_order(); }

    void add(const Block& rows, std::span<const uint32_t> granule_starts) override {
        const WindowPlace place{rows_, granules_, granule_starts};
        rows_ += rows.rows;
        granules_ += granule_starts.size();
        if (writer_->is_quick())
            return writer_->columns().empty() ? void() : writer_->prepare(rows, place)();
        commit(thread_count());
        Job& job = jobs_.emplace_back();
        job.rows = rows;
        job.granule_starts.assign(granule_starts.begin(), granule_starts.end());
        const auto prepare = [this, &job, place] {
            job.commit = writer_->prepare(std::exchange(job.rows, {}),
                                          {place.first_row, place.earlier_granules, job.granule_starts});
        };
        if (SideTask::is_welcome())
            job.task.emplace(prepare);
        else
            prepare();
        commit(SIZE_MAX);
    }

    void finish() override {
        commit(0);
        if (const std::optional<std::string> notice = writer_->finish())
            recipe_.notify(*notice);
    }

private:
    struct Job {
        Block rows;
        std::vector<uint32_t> granule_starts;
        DerivedWriter::Commit commit;
        std::optional<SideTask> task;
    };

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
    uint64_t rows_ = 0;
    size_t granules_ = 0;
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
