#include "lib/index/statistics/statistics_verifier.h"

#include "formats/base/quoting.h"
#include "formats/column/aggregate/values.h"
#include "lib/index/statistics/field.h"

#include <cmath>
#include <fmt/core.h>

namespace parts {
namespace {

/// A server leaves NaN out of its bounds, or has it for one, by the order in which it met the values.
bool has_nan_bound(const Column& bounds) {
    const auto is_nan = [&](size_t row) { return std::isnan(load_double(*bounds.type, bounds.bytes_at(row))); };
    return bounds.type->is_float() && (is_nan(0) || is_nan(1));
}

bool bounds_admit(const Column& stored, const Column& actual) {
    if (stored.size() == 0 || actual.size() == 0 || has_nan_bound(stored) || has_nan_bound(actual))
        return true;
    return compare_rows(stored, 0, actual, 0) <= 0 && compare_rows(stored, 1, actual, 1) >= 0;
}

} // namespace

std::unique_ptr<StatisticsVerifier> StatisticsVerifier::open(const StoredStatistics& stored,
                                                             const NameAndType& column) {
    StatisticSet kinds;
    kinds.add(Statistic::basic);
    kinds.add(Statistic::minmax);
    std::unique_ptr<StatisticsVerifier> verifier(new StatisticsVerifier(column, kinds & stored.kinds(column.name)));
    if (verifier->shape_.kinds.any() && (has_numeric_bounds(*verifier->shape_.value_type) || is_nullable(*column.type)))
        verifier->stored_ = stored.summary(column.name, verifier->shape_);
    return verifier->stored_ ? std::move(verifier) : nullptr;
}

void StatisticsVerifier::add(const Column& rows) {
    actual_.absorb({shape_, rows});
}

void StatisticsVerifier::finish() const {
    const bool denies_nulls = shape_.kinds.has(Statistic::basic) && stored_->nulls() == 0 && actual_.nulls() != 0;
    const bool denies_values = stored_->nulls() == stored_->rows() && actual_.nulls() != actual_.rows();
    if (denies_nulls || denies_values || !bounds_admit(stored_->bounds(), actual_.bounds()))
        throw Error::damaged(
            fmt::format("the statistics of column {} leave out values that it has", quote_name_if_needed(name_)),
            "queries can miss the whole part: ALTER TABLE ... MATERIALIZE STATISTICS " + quote_name_if_needed(name_));
}

} // namespace parts
