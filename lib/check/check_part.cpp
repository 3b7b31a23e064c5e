#include "lib/check/check_part.h"

#include "formats/base/quoting.h"
#include "lib/check/part_checks.h"
#include "lib/table/snapshot.h"

#include <algorithm>

namespace parts {
namespace {

/// Everything about a part or a projection that does not involve the other. Returns whether its rows can be read.
bool check_stored_part(const LenientPart& loaded, CheckDepth depth, FindingLog& log) {
    const Part& part = loaded.part;
    // The plainest cause first: a file that is missing also fails to load.
    if (part.has_hashes)
        check_file_list(part, log);
    for (const Error& fault : loaded.faults)
        log.add(FindingKind::broken_file, fault);
    if (depth == CheckDepth::sizes)
        return false;
    check_file_contents(part, log);
    return loaded.readable && check_columns(part, log);
}

void check_against_definition(const Part& part, const TableDefinition& table, FindingLog& log) {
    for_each_piece(part, 1 + table.indexes.size(), [&](size_t i) {
        if (i == 0)
            check_keys(part, table, log);
        else
            check_skip_index(part, table, table.indexes[i - 1], log);
    });
}

/// Those that checksums.txt lists, and those that only have a directory.
std::vector<std::string> projections_present(const Part& part) {
    std::vector<std::string> names = part.projection_names();
    try {
        for (const DirectoryEntry& entry : part.storage.list(part.directory))
            if (entry.is_directory && entry.name.ends_with(projection_suffix) &&
                part.checksums.find(entry.name) == nullptr)
                names.push_back(entry.name.substr(0, entry.name.size() - projection_suffix.size()));
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): already a finding of the part
    }
    return names;
}

struct CheckedParent {
    const Part& part;
    const TableDefinition* table;
    CheckDepth depth;
    bool has_rows;
};

void check_projection(const CheckedParent& parent, const std::string& name, FindingLog& log) {
    const PartPlace place = parent.part.projection_place(name);
    if (!place.storage.is_directory(place.directory))
        return log.add(
            FindingKind::broken_file,
            Error::damaged("checksums.txt lists the projection, but its directory is missing", "rebuild it"));
    const ProjectionDefinition* declared = parent.table != nullptr ? parent.table->find_projection(name) : nullptr;
    const LenientPart loaded =
        load_part_leniently(place, granularity_if_known(declared != nullptr ? declared->table.get() : parent.table));
    const bool has_rows = check_stored_part(loaded, parent.depth, log);
    log.attempt(FindingKind::broken_file, [&] { parent.part.verify_projection_entry(loaded.part); });
    if (parent.table != nullptr && declared == nullptr)
        log.add(
            FindingKind::undeclared_projection,
            Error::damaged("the table does not declare this projection, so CHECK TABLE fails",
                           "declare it again with ALTER TABLE ... ADD PROJECTION, or merge the part, which drops it"));
    if (declared == nullptr || !has_rows)
        return;
    log.attempt(FindingKind::broken_file, [&] {
        const Part& part = loaded.part;
        check_against_definition(part, *projection_table(*declared, {part.columns->begin(), part.columns->end()}), log);
        if (parent.has_rows)
            check_projection_rows(parent.part, *parent.table, *declared, part, log);
    });
}

void add_projection_findings(const CheckedParent& parent, PartVerdict& verdict) {
    std::vector<std::vector<Finding>> found(verdict.projections.size());
    for_each_piece(parent.part, found.size(), [&](size_t i) {
        FindingLog log(parent.part.projection_place(verdict.projections[i]).directory);
        check_projection(parent, verdict.projections[i], log);
        found[i] = log.take();
    });
    for (size_t i = 0; i < found.size(); ++i) {
        const std::string& name = verdict.projections[i];
        bool is_broken = false;
        for (Finding& finding : found[i]) {
            finding.projection = name;
            finding.file = name + std::string(projection_suffix) + (finding.file.empty() ? "" : '/' + finding.file);
            if (severity_of(finding.kind) == Severity::damage && finding.kind != FindingKind::undeclared_projection) {
                is_broken = true;
                finding.remedy = "rebuild the projection from its parent";
            }
            verdict.findings.push_back(std::move(finding));
        }
        if (is_broken)
            verdict.broken_projections.push_back(name);
    }
}

/// A stray file or a wrong skip index is mended in place, and costs no rows.
bool breaks_part(const Finding& finding) {
    return severity_of(finding.kind) == Severity::damage && finding.kind != FindingKind::unlisted_file &&
           finding.kind != FindingKind::wrong_skip_index;
}

/// A crash can leave hundreds of parts with nothing in any file. One finding says all about such a part.
bool has_only_empty_files(const Part& part) {
    const std::vector<FileChecksum>& files = part.checksums.files();
    return !part.has_hashes && !files.empty() && part.bytes_on_disk() == 0 &&
           part.storage.file_size(part.path_of("checksums.txt")) == 0;
}

} // namespace

PartVerdict check_part(const PartPlace& place, const TableDefinition* table, CheckDepth depth) {
    if (place.name.is_patch())
        table = nullptr; // A patch part has its own columns and its own order.
    FindingLog log(place.directory);
    const LenientPart loaded = load_part_leniently(place, granularity_if_known(table));
    const Part& part = loaded.part;
    if (has_only_empty_files(part)) {
        log.add(FindingKind::broken_file, Error::damaged("the file is empty, and so are all the data files of the part")
                                              .in(part.path_of("checksums.txt")));
        return {.findings = log.take(), .is_broken = true};
    }
    const bool has_rows = check_stored_part(loaded, depth, log);
    if (has_rows && table != nullptr)
        check_against_definition(part, *table, log);

    PartVerdict verdict{.can_salvage = loaded.readable, .bytes = part.bytes_on_disk()};
    if (loaded.readable || (part.rows != 0 && !log.is_damaged("count.txt")))
        verdict.rows = part.rows;
    if (part.has_hashes)
        verdict.content = part.checksums.as_projection_entry({}).hash;
    verdict.findings = log.take();
    verdict.is_broken = std::ranges::any_of(verdict.findings, breaks_part);
    verdict.can_salvage &= std::ranges::count(verdict.findings, FindingKind::unsorted_rows, &Finding::kind) == 0;
    if (part.projection.empty()) {
        verdict.projections = projections_present(part);
        add_projection_findings({part, table, depth, has_rows}, verdict);
    }
    return verdict;
}

} // namespace parts
