#include "lib/check/finding.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace parts {
namespace {

struct KindTraits {
    std::string_view name;
    Severity severity;
    bool breaks_part = false;
};

/// In the order of FindingKind.
constexpr auto kind_traits = std::to_array<KindTraits>({
    {"broken_file", Severity::damage, true},
    {"unlisted_file", Severity::damage},
    {"wrong_marks", Severity::damage, true},
    {"unsorted_rows", Severity::damage, true},
    {"wrong_primary_index", Severity::damage, true},
    {"wrong_partition", Severity::damage, true},
    {"wrong_min_max", Severity::damage, true},
    {"wrong_skip_index", Severity::damage},
    {"wrong_statistics", Severity::damage},
    {"invalid_sign", Severity::damage},
    {"inconvertible_value", Severity::damage},
    {"undeclared_column", Severity::damage},
    {"wrong_column_type", Severity::damage},
    {"wrong_owner", Severity::damage},
    {"undeclared_projection", Severity::damage},
    {"projection_mismatch", Severity::damage, true},
    {"broken_part", Severity::damage},
    {"broken_projection", Severity::damage},
    {"broken_table_file", Severity::damage},
    {"mixed_granularity", Severity::damage},
    {"intersecting_parts", Severity::damage},
    {"missing_part", Severity::damage},
    {"unfinished_install", Severity::damage},
    {"parts_to_keep", Severity::note},
    {"covered_parts", Severity::note},
    {"covered_rows", Severity::note},
    {"broken_covered_part", Severity::note},
    {"temporary_parts", Severity::note},
    {"only_copy", Severity::note},
    {"detached_part", Severity::note},
    {"replaced_parts", Severity::note},
    {"unexpected_parts", Severity::note},
    {"missing_projection", Severity::note},
    {"pending_changes", Severity::note},
    {"loose_min_max", Severity::note},
    {"changed_key", Severity::note},
    {"harmless_fault", Severity::note},
    {"not_checked", Severity::not_checked},
});
static_assert(kind_traits.size() == static_cast<size_t>(FindingKind::not_checked) + 1);

} // namespace

Severity severity_of(FindingKind kind) {
    return kind_traits[static_cast<size_t>(kind)].severity;
}

std::string_view name_of(FindingKind kind) {
    return kind_traits[static_cast<size_t>(kind)].name;
}

bool breaks_part(FindingKind kind) {
    return kind_traits[static_cast<size_t>(kind)].breaks_part;
}

void FindingLog::add(FindingKind kind, const Error& error) {
    std::string file = error.file;
    if (file == directory_ || file.starts_with(directory_ + '/'))
        file.erase(0, directory_.size() + 1);
    const std::scoped_lock lock(mutex_);
    if (error.kind != ErrorKind::damaged) {
        // The usual remedy of a refusal is advice for a command that writes.
        const bool has_remedy = error.remedy != Error::refused({}).remedy;
        findings_.push_back({.kind = FindingKind::not_checked,
                             .cause = (file.empty() ? "" : file + ": ") + error.cause,
                             .remedy = has_remedy ? error.remedy : "",
                             .is_unreadable = error.kind == ErrorKind::unreadable});
    } else if (severity_of(kind) != Severity::damage || damaged_files_.insert(file).second || file.empty()) {
        findings_.push_back(
            {.kind = kind, .file = file, .offset = error.offset, .cause = error.cause, .remedy = error.remedy});
    }
}

void FindingLog::add(Finding finding) {
    const std::scoped_lock lock(mutex_);
    findings_.push_back(std::move(finding));
}

void FindingLog::not_checked(std::string what, std::string remedy) {
    add({.kind = FindingKind::not_checked, .cause = std::move(what), .remedy = std::move(remedy)});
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
