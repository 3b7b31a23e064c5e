#include "lib/check/part_checks.h"
#include "lib/index/statistics/statistics_verifier.h"

namespace parts {
namespace {

class StatisticsCheck final : public RowCheck {
public:
    StatisticsCheck(const Part& part, const NameAndType& column, std::unique_ptr<StatisticsVerifier> verifier)
        : RowCheck(FindingKind::wrong_statistics, {column}), part_(part), verifier_(std::move(verifier)) {}

    void add(const RowBatch& batch) override { verifier_->add(*batch.block.columns.front()); }

    void finish() override try { verifier_->finish(); } catch (const Error& error) {
        throw error.in(part_.path_of(statistics_file));
    }

private:
    const Part& part_;
    std::unique_ptr<StatisticsVerifier> verifier_;
};

} // namespace

void add_statistics_checks(const DefinedPart& subject, RowChecks& checks) {
    subject.log.attempt(FindingKind::wrong_statistics, [&] {
        if (!has_statistics(subject.part))
            return;
        const StoredStatistics stored(subject.part);
        for (const NameAndType& column : *subject.part.columns)
            if (auto verifier = StatisticsVerifier::open(stored, column))
                checks.push_back(std::make_unique<StatisticsCheck>(subject.part, column, std::move(verifier)));
    });
}

} // namespace parts
