#include "lib/check/check_part.h"

#include "lib/check/projection_comparison.h"
#include "lib/table/snapshot.h"

#include <algorithm>

namespace parts {
namespace {

void check_metadata(const LenientPart& loaded, FindingLog& log) {
    // The plainest cause first: a file that is missing also fails to load.
    if (loaded.part.has_hashes)
        check_file_list(loaded.part, log);
    for (const Error& fault : loaded.faults)
        log.add(FindingKind::broken_file, fault);
}

/// Those that checksums.txt lists, and those that only have a directory.
std::vector<std::string> projections_present(const Part& part, FindingLog& log) {
    std::vector<std::string> names = part.projection_names();
    log.attempt(FindingKind::broken_file, [&] {
        for (const DirectoryEntry& entry : part.storage.list(part.directory))
            if (entry.is_directory && entry.name.ends_with(projection_suffix) &&
                part.checksums.find(entry.name) == nullptr)
                names.push_back(entry.name.substr(0, entry.name.size() - projection_suffix.size()));
    });
    return names;
}

struct CheckedParent {
    const Part& part;
    const TableDefinition* table;
    const CheckContext& check_context;
    CheckDepth depth;
    bool is_readable;
};

/// A projection is read before its parent, and judged after it.
class ProjectionCheck {
public:
    ProjectionCheck(const CheckedParent& parent, std::string name)
        : parent_(parent), name_(std::move(name)), place_(parent.part.projection_place(name_)), log_(place_.directory) {
    }

    void read() {
        log_.attempt(FindingKind::broken_file, [&] {
            if (!place_.storage.is_directory(place_.directory))
                throw Error::damaged("checksums.txt lists the projection, but its directory is missing");
            const auto* declared = parent_.table != nullptr ? parent_.table->find_projection(name_) : nullptr;
            loaded_ = load_part_leniently(
                place_, granularity_if_known(declared != nullptr ? declared->table.get() : parent_.table));
            check_metadata(loaded_, log_);
            if (parent_.table != nullptr && declared == nullptr)
                report_undeclared();
            if (parent_.depth == CheckDepth::full)
                read_content(declared);
            parent_.part.verify_projection_entry(loaded_.part);
        });
    }

    void watch_parent(RowChecks& checks) {
        if (comparison_)
            comparison_->watch_parent(checks);
    }

    void conclude(PartVerdict& verdict) {
        if (comparison_)
            comparison_->conclude();
        bool is_broken = false;
        for (Finding& finding : log_.take()) {
            const std::string directory = name_ + std::string(projection_suffix);
            finding.projection = name_;
            finding.file = directory + (finding.file.empty() ? "" : '/' + finding.file);
            if (finding.is_unreadable)
                finding.cause.insert(0, directory + ": ");
            if (finding.severity() == Severity::damage && finding.kind != FindingKind::undeclared_projection) {
                is_broken = true;
                finding.remedy = "rebuild the projection from its parent";
            }
            verdict.findings.push_back(std::move(finding));
        }
        if (is_broken)
            verdict.broken_projections.push_back(name_);
    }

private:
    void report_undeclared() {
        const std::string cause = "the table does not declare this projection";
        log_.add(
            FindingKind::undeclared_projection,
            parent_.check_context.columns_may_change
                ? Error::refused("projection " + name_ + " is not declared, but a mutation may be about to drop it")
                : Error::damaged(cause + ", so CHECK TABLE fails",
                                 "declare it again with ALTER TABLE ... ADD PROJECTION, or write the part "
                                 "without it"));
    }

    void read_content(const ProjectionDefinition* declared) {
        const Part& part = loaded_.part;
        if (declared != nullptr && loaded_.readable)
            log_.attempt(FindingKind::broken_file, [&] { add_checks(*declared); });
        check_content(part, loaded_.readable, definition_.get(), checks_, log_);
    }

    void add_checks(const ProjectionDefinition& declared) {
        const Part& part = loaded_.part;
        definition_ = projection_table(declared, {part.columns->begin(), part.columns->end()});
        if (part.rows != 0) {
            add_sorting_checks({part, *definition_, parent_.check_context, log_}, checks_);
            add_skip_index_checks({part, *definition_, parent_.check_context, log_}, checks_);
        }
        if (parent_.is_readable)
            comparison_.emplace(DefinedPart{parent_.part, *parent_.table, parent_.check_context, log_}, declared, part)
                .watch_projection(checks_);
    }

    const CheckedParent& parent_;
    std::string name_;
    PartPlace place_;
    FindingLog log_;
    LenientPart loaded_;
    TableDefinitionPtr definition_;
    std::optional<ProjectionComparison> comparison_;
    RowChecks checks_;
};

/// A crash can leave hundreds of parts with nothing in any file. One finding says all about such a part.
bool has_only_empty_files(const Part& part) {
    const std::vector<FileChecksum>& files = part.checksums.files();
    return !part.has_hashes && !files.empty() && part.bytes_on_disk() == 0 &&
           part.storage.file_size(part.path_of("checksums.txt")) == 0;
}

/// Makes the checks that need the definition and no rows, and returns those that need the rows.
RowChecks hold_against_definition(const DefinedPart& subject, CheckDepth depth, PartVerdict& verdict) {
    RowChecks checks;
    const bool is_projection = !subject.part.projection.empty();
    if (subject.part.rows == 0)
        return checks;
    if (!is_projection) {
        check_partition_name(subject, verdict.placement);
        verdict.has_undeclared_columns = check_column_names(subject);
    }
    if (depth == CheckDepth::sizes)
        return checks;
    add_sorting_checks(subject, checks);
    add_skip_index_checks(subject, checks);
    if (!is_projection) {
        add_partition_checks(subject, verdict.placement, checks);
        add_value_checks(subject, checks);
        add_statistics_checks(subject, checks);
    }
    return checks;
}

Recovery recovery_of(const LenientPart& loaded, const PartVerdict& verdict, CheckDepth depth) {
    const bool is_refused =
        std::ranges::any_of(loaded.faults, [](const Error& fault) { return fault.kind != ErrorKind::damaged; });
    if (!loaded.readable || is_refused || loaded.part.name.is_patch() || !loaded.part.projection.empty())
        return Recovery::nothing;
    if (verdict.placement.is_scattered || verdict.has(FindingKind::unsorted_rows))
        return verdict.reads_whole && loaded.faults.empty() ? Recovery::sorting : Recovery::nothing;
    const bool assumptions_fail =
        reason_for_assuming(loaded) != nullptr && depth == CheckDepth::full && !verdict.reads_whole;
    return assumptions_fail ? Recovery::nothing : Recovery::salvage;
}

PartVerdict examine_part(const PartPlace& place, const TableDefinition* table, CheckDepth depth,
                         const CheckContext& check_context, FindingLog& log) {
    const LenientPart loaded = load_damaged_part(place, table);
    const Part& part = loaded.part;
    if (has_only_empty_files(part))
        throw Error::damaged("the file is empty, and so are all the data files of the part")
            .in(part.path_of("checksums.txt"));
    PartVerdict verdict{.bytes = part.bytes_on_disk()};
    if (table != nullptr && !check_column_types({part, *table, check_context, log})) {
        verdict.rows = part.rows;
        return verdict;
    }
    check_metadata(loaded, log);
    verdict.is_readable = loaded.readable;
    // Where the part could not be opened at all, nothing is known of its projections either.
    if (part.projection.empty() && !part.checksums.files().empty())
        verdict.projections = projections_present(part, log);
    const CheckedParent parent{part, table, check_context, depth, loaded.readable};
    std::vector<std::unique_ptr<ProjectionCheck>> projections;
    for (const std::string& name : verdict.projections)
        projections.push_back(std::make_unique<ProjectionCheck>(parent, name));
    for_each_piece(part, projections.size(), [&](size_t i) { projections[i]->read(); });

    RowChecks checks;
    if (table != nullptr && loaded.readable)
        checks = hold_against_definition({part, *table, check_context, log}, depth, verdict);
    for (const auto& projection : projections)
        projection->watch_parent(checks);
    if (depth == CheckDepth::full)
        verdict.reads_whole = check_content(part, loaded.readable, table, checks, log, check_context.advance);

    if (loaded.readable || (part.rows != 0 && !log.is_damaged("count.txt")))
        verdict.rows = part.rows;
    if (loaded.readable)
        verdict.marks_have_rows = part.mark_format.has_row_counts();
    verdict.has_row_mask = has_row_mask(part);
    if (part.has_hashes)
        verdict.content = part.checksums.as_projection_entry({}).hash;
    verdict.findings = log.take();
    verdict.recovery = recovery_of(loaded, verdict, depth);
    for (const auto& projection : projections)
        projection->conclude(verdict);
    return verdict;
}

std::shared_ptr<const ColumnList> declared_column_list(const PartPlace& place, const TableDefinition& table) {
    std::vector<NameAndType> columns;
    columns.reserve(table.columns.size());
    for (const ColumnDefinition& column : table.columns)
        columns.push_back({column.name, column.type});
    // Without the mask, deleted rows would come back.
    const auto has_file = [&](const std::string& name) { return place.storage.exists(place.directory + '/' + name); };
    for (const std::string_view hidden : {row_exists_column, block_number_column, block_offset_column})
        if (const std::string name(hidden);
            table.find_column(name) == nullptr && (has_file(name + ".bin") || has_file("columns_substreams.txt")))
            columns.push_back({name, hidden_column_type(name)});
    return std::make_shared<const ColumnList>(std::move(columns));
}

} // namespace

bool PartVerdict::has(FindingKind kind) const {
    return std::ranges::count(findings, kind, &Finding::kind) != 0;
}

bool PartVerdict::is_partly_unreadable() const {
    return std::ranges::any_of(findings, &Finding::is_unreadable);
}

LenientPart load_damaged_part(const PartPlace& place, const TableDefinition* table) {
    LenientPart loaded = load_part_leniently(place, granularity_if_known(table));
    const auto is_known = [](const ColumnDefinition& column) { return !column.obstacle; };
    if (table == nullptr || loaded.part.columns->size() != 0 || reason_for_assuming(loaded) == nullptr ||
        !std::ranges::all_of(table->columns, is_known))
        return loaded;
    return load_part_leniently(place, granularity_if_known(table), declared_column_list(place, *table));
}

const Error* reason_for_assuming(const LenientPart& loaded) {
    const auto found = std::ranges::find_if(loaded.faults, [&](const Error& fault) {
        return fault.kind == ErrorKind::damaged && (fault.file == loaded.part.path_of("columns.txt") ||
                                                    fault.file == loaded.part.path_of("serialization.json"));
    });
    return found == loaded.faults.end() ? nullptr : &*found;
}

PartVerdict check_part(const PartPlace& place, const TableDefinition* table, CheckDepth depth,
                       const CheckContext& check_context) {
    FindingLog log(place.directory);
    PartVerdict verdict;
    log.attempt(FindingKind::broken_file, [&] {
        // A patch part has its own columns and its own order.
        verdict = examine_part(place, place.name.is_patch() ? nullptr : table, depth, check_context, log);
    });
    bool is_gone = false;
    if (!place.storage.traits().is_backup && !place.directory.ends_with(projection_suffix))
        log.attempt(FindingKind::broken_file, [&] { is_gone = !place.storage.is_directory(place.directory); });
    // A server renames a part before it removes any file of it.
    if (is_gone)
        return {.is_gone = true};
    std::ranges::move(log.take(), std::back_inserter(verdict.findings));
    verdict.is_broken = std::ranges::any_of(verdict.findings, [](const Finding& finding) {
        return finding.projection.empty() && breaks_part(finding.kind);
    });
    return verdict;
}

} // namespace parts
