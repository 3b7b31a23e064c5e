#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <string>

namespace parts {

/// Told of a merge's stage, and of how many more of its sources' uncompressed bytes are done. It may throw.
using OnProgress = std::function<void(std::string_view stage, uint64_t more_bytes)>;

/// Turns the values that one merge has written, rows times columns, into its stage and into bytes. Threads share it.
class MergeProgress {
public:
    struct Work {
        std::string part;
        uint64_t rows = 0;
        uint64_t columns = 0;
        uint64_t merging_columns = 0; ///< Those that a vertical merge writes first. All, in a horizontal one.
        uint64_t projection_values = 0;
        uint64_t bytes = 0;
    };
    MergeProgress(Work work, OnProgress tell) : work_(std::move(work)), tell_(std::move(tell)) {}

    void advance_columns(uint64_t values) { advance(column_values_ += values, values); }
    void advance_projections(uint64_t values) { advance(column_values_, values); }
    /// Projections have fewer rows than were expected, where rows go or are grouped.
    void finish() { advance(column_values_, total_values()); }

private:
    [[nodiscard]] uint64_t total_values() const { return work_.rows * work_.columns + work_.projection_values; }
    [[nodiscard]] uint64_t bytes_at(uint64_t values) const;
    [[nodiscard]] std::string stage_at(uint64_t column_values) const;
    void advance(uint64_t column_values, uint64_t more_values);

    Work work_;
    OnProgress tell_;
    std::atomic<uint64_t> column_values_ = 0, values_ = 0;
};

} // namespace parts
