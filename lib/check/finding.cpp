#include "lib/check/finding.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace parts {

Severity severity_of(FindingKind kind) {
    if (kind == FindingKind::not_checked)
        return Severity::not_checked;
    return kind <= FindingKind::intersecting_parts ? Severity::damage : Severity::note;
}

std::string_view name_of(FindingKind kind) {
    constexpr auto names = std::to_array<std::string_view>(
        {"broken_file",     "unlisted_file",       "wrong_marks",       "unsorted_rows",         "wrong_primary_index",
         "wrong_partition", "wrong_min_max",       "wrong_skip_index",  "undeclared_projection", "projection_mismatch",
         "broken_part",     "broken_projection",   "broken_table_file", "intersecting_parts",    "parts_to_keep",
         "covered_parts",   "broken_covered_part", "temporary_parts",   "detached_part",         "missing_projection",
         "harmless_fault",  "not_checked"});
    static_assert(names.size() == static_cast<size_t>(FindingKind::not_checked) + 1);
    return names[static_cast<size_t>(kind)];
}

void FindingLog::add(FindingKind kind, const Error& error) {
    std::string file = error.file;
    if (file.starts_with(directory_))
        file.erase(0, directory_.size() + 1);
    if (error.kind != ErrorKind::damaged)
        return not_checked((file.empty() ? "" : file + ": ") + error.cause);
    const std::scoped_lock lock(mutex_);
    if (severity_of(kind) != Severity::damage || damaged_files_.insert(file).second || file.empty())
        findings_.push_back(
            {.kind = kind, .file = file, .offset = error.offset, .cause = error.cause, .remedy = error.remedy});
}

void FindingLog::not_checked(std::string what, std::string remedy) {
    const std::scoped_lock lock(mutex_);
    findings_.push_back({.kind = FindingKind::not_checked, .cause = std::move(what), .remedy = std::move(remedy)});
}

bool FindingLog::has_damage() const {
    const std::scoped_lock lock(mutex_);
    return !damaged_files_.empty();
}

bool FindingLog::is_damaged(const std::string& file) const {
    const std::scoped_lock lock(mutex_);
    return damaged_files_.contains(file);
}

std::vector<Finding> FindingLog::take() {
    const auto key = [](const Finding& finding) { return std::tie(finding.kind, finding.file, finding.cause); };
    const std::scoped_lock lock(mutex_);
    std::ranges::sort(findings_, {}, key);
    findings_.erase(std::ranges::unique(findings_, {}, key).begin(), findings_.end());
    return std::move(findings_);
}

} // namespace parts
