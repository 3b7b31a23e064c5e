#include "formats/base/quoting.h"
#include "lib/check/part_checks.h"
#include "lib/index/skip_index.h"

namespace parts {
namespace {

class SkipIndexCheck final : public RowCheck {
public:
    SkipIndexCheck(const DefinedPart& subject, const SkipIndexDefinition& index)
        : RowCheck(FindingKind::wrong_skip_index, index.key.columns), subject_(subject), index_(index) {
        explained([&] { verifier_ = SkipIndex::bind(index)->open_verifier(subject.part); });
    }

    void add(const RowBatch& batch) override {
        explained([&] { verifier_->add(batch.block); });
    }

    void finish() override {
        explained([&] { verifier_->finish(); });
    }

private:
    template <class Action>
    void explained(Action action) const try {
        action();
    } catch (const Error& error) {
        if (error.kind == ErrorKind::damaged && subject_.check_context.doubts(index_.key.expressions))
            throw zone_doubt("index " + quote_name_if_needed(index_.name));
        throw explained_index_error(error, subject_.part, index_);
    }

    DefinedPart subject_;
    const SkipIndexDefinition& index_;
    std::unique_ptr<SkipIndexVerifier> verifier_;
};

} // namespace

void add_skip_index_checks(const DefinedPart& subject, RowChecks& checks) {
    for (const SkipIndexDefinition& index : subject.table.indexes) {
        subject.log.attempt(FindingKind::wrong_skip_index, [&] {
            if (!subject.part.find_skip_index(index.name))
                return;
            std::string obstacle = skip_index_obstacle(index);
            if (obstacle.empty() && !stores_as_declared(subject.part, index.key.columns))
                obstacle = "a column that it reads was added or changed after the part was written";
            if (obstacle.empty())
                checks.push_back(std::make_unique<SkipIndexCheck>(subject, index));
            else
                subject.log.not_checked("the content of index " + quote_name_if_needed(index.name) + ": " + obstacle);
        });
    }
}

} // namespace parts
