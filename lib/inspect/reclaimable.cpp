#include "lib/inspect/reclaimable.h"

#include "formats/base/quoting.h"
#include "formats/base/try_or.h"
#include "formats/storage/file_system.h"
#include "lib/inspect/ownerless.h"
#include "lib/install/journal.h"
#include "lib/install/live_table.h"
#include "lib/table/origin.h"
#include "lib/wording/wording.h"

#include <re2/re2.h>

#include <algorithm>

namespace parts {
namespace {

/// Each file takes whole blocks, so a part of a few rows takes some 60 KiB.
constexpr uint64_t small_part_bytes = 1 << 20;
constexpr size_t least_crowded_parts = 100;

ShellWords removal_of(const std::vector<std::string>& paths) {
    ShellWords words{"rm", "-r"};
    std::ranges::transform(paths, std::back_inserter(words), path_word);
    return words;
}

std::vector<std::string> subdirectory_names(const std::string& directory) {
    std::vector<std::string> names;
    for (const DirectoryEntry& entry : try_or([&] { return list_directory(directory); }, std::vector<DirectoryEntry>()))
        if (entry.is_directory)
            names.push_back(entry.name);
    return names;
}

/// An upgrade leaves a log's old rows in a table with a number: query_log_0.
bool is_system_log(const std::string& table) {
    static const re2::RE2 pattern(R"(system\.\w+_log(_\d+)?)");
    return re2::RE2::FullMatch(table, pattern);
}

/// A server may yet give up a covering part that Keeper does not list, or whose transaction was not committed.
bool may_need_covered_parts(const TableOverview& overview) {
    return !overview.table.definition || overview.table.definition->engine.replicated ||
           std::ranges::any_of(overview.parts, [](const ListedPart& listed) {
               const Part& part = listed.seen.part;
               return listed.active &&
                      try_or([&] { return part.storage.exists(part.path_of("txn_version.txt")); }, true);
           });
}

} // namespace

/// Gathers what can be freed in one data root, table by table.
class ReclaimableSearch {
public:
    /// `first` is any table of the data root. `options` outlive this object.
    ReclaimableSearch(const TableSnapshot& first, const RepeatedOptions& options);

    void add(const TableOverview& overview);
    /// Walks the disks.
    DataRootSpace finish();

private:
    /// Parts that a merge would make smaller.
    struct ShrinkingParts {
        DiskUsage::Group group = 0;
        uint64_t bytes = 0;          ///< The sizes of their files, which is less than they take.
        double removed_fraction = 0; ///< Of their rows. 0 for many small parts that become one.
    };
    struct Entry {
        Reclaimable item;
        DiskUsage::Group group = 0;
        std::vector<ShrinkingParts> parts; ///< In place of the group, for rows.
    };

    void find_disks(const TableSnapshot& first);
    [[nodiscard]] std::vector<std::string> measurable(const std::vector<std::string>& paths) const;
    [[nodiscard]] std::vector<std::string> directories_of(const TableOverview& overview, PartState state) const;
    [[nodiscard]] std::vector<ShellWords> removal_if_stopped(const std::vector<std::string>& paths) const {
        return std::vector<ShellWords>(may_be_running_ ? 0 : 1, removal_of(paths));
    }
    /// Null if none of its paths is on a local disk.
    Entry* add_entry(Reclaimable item);
    void add_active_parts(const TableOverview& overview, const TableRemedies& remedies);
    [[nodiscard]] FreedBytes saved_by_merge(const ShrinkingParts& parts, const std::set<DiskUsage::Group>& gone) const;
    [[nodiscard]] std::string holder_of(const FreedBytes& bytes) const;
    void add_system_log(const TableOverview& overview, const TableRemedies& remedies);
    void add_covered_parts(const TableOverview& overview, const TableRemedies& remedies);
    void add_temporary_parts(const TableOverview& overview);
    void add_detached_parts(const TableOverview& overview, const TableRemedies& remedies);
    void add_kept_sources(const TableOverview& overview, const PastInstall& install);
    void add_dropped_table(const TableOverview& overview);
    void add_backups();
    void add_ownerless();

    const RepeatedOptions& options_;
    DataRootSpace space_;
    bool may_be_running_;
    std::vector<std::string> disk_roots_;
    std::vector<std::string> walked_; ///< Resolved, and none within another.
    std::vector<std::string> ownerless_;
    DiskUsage usage_;
    std::vector<Entry> entries_;
    std::map<DiskUsage::Group, std::string> titles_;
    std::set<DiskUsage::Group> active_, covered_;
};

ReclaimableSearch::ReclaimableSearch(const TableSnapshot& first, const RepeatedOptions& options)
    : options_(options), space_{.path = first.data_root}, may_be_running_(first.server_is_running()) {
    find_disks(first);
    ownerless_ = measurable(ownerless_directories(space_.path, disk_roots_));
}

void ReclaimableSearch::find_disks(const TableSnapshot& first) {
    std::set<std::string> roots{resolved_path(space_.path)};
    ServerView& server = *first.origin->server;
    for (const std::string& name : server.disk_names()) {
        const Disk& disk = server.disk(name);
        if (disk.why_unavailable || disk.is_of_original || disk.storage.traits().is_in_bucket)
            space_.unmeasured.push_back("disk " + name);
        else
            roots.insert(resolved_path(disk.root));
    }
    disk_roots_.assign(roots.begin(), roots.end());
    // Operators move these to a larger volume, and leave a link.
    for (const std::string& root : disk_roots_)
        for (const char* area : {"/store", "/data", "/shadow", "/backup"})
            roots.insert(resolved_path(root + area));
    for (const std::string& root : roots)
        if (measurable({root}).empty())
            walked_.push_back(root);
}

std::vector<std::string> ReclaimableSearch::measurable(const std::vector<std::string>& paths) const {
    std::vector<std::string> kept;
    for (const std::string& path : paths) {
        // The last component stays: removing a link does not remove what it leads to.
        std::string real = resolved_path(parent_path(path)) + '/' + base_name(path);
        if (std::ranges::any_of(walked_, [&](const std::string& root) { return is_within(real, root); }))
            kept.push_back(std::move(real));
    }
    return kept;
}

std::vector<std::string> ReclaimableSearch::directories_of(const TableOverview& overview, PartState state) const {
    std::vector<std::string> directories;
    for (const ListedPart& listed : overview.parts)
        if (listed.found.state == state && !listed.found.place.storage.traits().is_in_bucket)
            directories.push_back(listed.found.place.directory);
    return measurable(directories);
}

ReclaimableSearch::Entry* ReclaimableSearch::add_entry(Reclaimable item) {
    if (item.paths.empty())
        return nullptr;
    const DiskUsage::Group group = usage_.add_group(item.paths);
    titles_[group] = item.title;
    return &entries_.emplace_back(Entry{std::move(item), group});
}

void ReclaimableSearch::add(const TableOverview& overview) {
    const TableSnapshot& table = overview.table;
    if (std::ranges::count(ownerless_, resolved_path(table.directory)) != 0)
        return;
    if (table.is_dropped)
        return add_dropped_table(overview);
    const TableRemedies remedies(overview, options_);
    if (is_system_log(table.name))
        add_system_log(overview, remedies);
    else
        add_active_parts(overview, remedies);
    const std::vector<PastInstall> installs = try_or([&] { return past_installs(table); }, std::vector<PastInstall>());
    // An install that is half done may need any of the others. parts check says how to finish it.
    if (std::ranges::any_of(installs, [](const PastInstall& install) {
            return install.fault || install.state.value_or(InstallState::installed) != InstallState::installed;
        }))
        return;
    add_covered_parts(overview, remedies);
    add_temporary_parts(overview);
    add_detached_parts(overview, remedies);
    for (const PastInstall& install : installs)
        add_kept_sources(overview, install);
}

void ReclaimableSearch::add_active_parts(const TableOverview& overview, const TableRemedies& remedies) {
    const RowTotals& rows = overview.rows;
    const std::string& name = overview.table.name;
    Entry deleted{{.kind = "deleted_rows",
                   .table = name,
                   .title = counted(rows.deleted, "deleted row") + " of " + name,
                   .loss = "the chance to undo the DELETE",
                   .remedy = remedies.remove_deleted_rows()}};
    Entry expired{
        {.kind = "expired_rows",
         .table = name,
         .title = (rows.expired_is_estimate ? "about " : "") + counted(rows.expired, "expired row") + " of " + name,
         .loss = "rows past their TTL, which queries still see",
         .remedy = remedies.remove_expired_rows()}};
    std::vector<std::string> unchanged;
    std::vector<std::string> small;
    std::set<std::string> crowded;
    uint64_t small_bytes = 0;
    for (const PartitionOverview& partition : overview.active_partitions()) {
        for (const ListedPart* listed : partition.parts) {
            const PartPlace& place = listed->found.place;
            if (place.storage.traits().is_in_bucket)
                continue;
            if (listed->deleted_rows + listed->expired_rows != 0) {
                const DiskUsage::Group group = *active_.insert(usage_.add_group(measurable({place.directory}))).first;
                const auto all = static_cast<double>(listed->seen.part.rows);
                for (const auto& [entry, count] :
                     {std::pair(&deleted, listed->deleted_rows), std::pair(&expired, listed->expired_rows)})
                    if (count != 0)
                        entry->parts.push_back({group, listed->seen.bytes, static_cast<double>(count) / all});
            } else if (partition.parts.size() >= least_crowded_parts && listed->seen.bytes < small_part_bytes) {
                small.push_back(place.directory);
                small_bytes += listed->seen.bytes;
                crowded.insert(partition.id);
            } else {
                unchanged.push_back(place.directory);
            }
        }
    }
    active_.insert(usage_.add_group(measurable(unchanged)));
    for (Entry* entry : {&deleted, &expired})
        if (!entry->parts.empty())
            entries_.push_back(std::move(*entry));
    if (!small.empty())
        entries_.push_back(
            {.item = {.kind = "small_parts",
                      .table = name,
                      .title = "file system overhead of " + counted(small.size(), "small part") + " of " + name,
                      .loss = "nothing",
                      .remedy = remedies.merge(crowded)},
             .parts = {{*active_.insert(usage_.add_group(measurable(small))).first, small_bytes}}});
}

void ReclaimableSearch::add_system_log(const TableOverview& overview, const TableRemedies& remedies) {
    constexpr uint64_t max_table_size_to_drop = 50'000'000'000;
    const std::string& name = overview.table.name;
    const PartTotals totals = overview.active_totals();
    add_entry({.kind = "system_log",
               .table = name,
               .title = "system log " + name,
               .loss = counted(totals.rows, "row") + " of the server's own history",
               .paths = directories_of(overview, PartState::active),
               .remedy = {.statements = remedies.statement("TRUNCATE", totals.bytes > max_table_size_to_drop
                                                                           ? "SETTINGS max_table_size_to_drop = 0"
                                                                           : "")}});
}

void ReclaimableSearch::add_covered_parts(const TableOverview& overview, const TableRemedies& remedies) {
    Reclaimable item{.kind = "covered_parts",
                     .table = overview.table.name,
                     .loss = "nothing while the active parts are sound; a running server removes them within minutes",
                     .paths = directories_of(overview, PartState::covered)};
    item.title = counted(item.paths.size(), "covered part") + " of " + item.table;
    if (!item.paths.empty() && !may_be_running_ && !may_need_covered_parts(overview)) {
        ShellWords words = remedies.command("check");
        words.emplace_back("&&");
        std::ranges::move(removal_of(item.paths), std::back_inserter(words));
        item.remedy.commands = {std::move(words)};
    }
    if (const Entry* entry = add_entry(std::move(item)))
        covered_.insert(entry->group);
}

void ReclaimableSearch::add_temporary_parts(const TableOverview& overview) {
    // A running server is writing them.
    if (may_be_running_)
        return;
    const std::vector<std::string> paths = directories_of(overview, PartState::temporary);
    add_entry({.kind = "temporary_parts",
               .table = overview.table.name,
               .title = counted(paths.size(), "temporary part") + " of " + overview.table.name,
               .loss = "nothing: a server removes them when it starts",
               .paths = paths,
               .remedy = {{removal_of(paths)}}});
}

void ReclaimableSearch::add_detached_parts(const TableOverview& overview, const TableRemedies& remedies) {
    struct OfReason {
        std::vector<std::string> directories, statements;
        uint64_t rows = 0;
    };
    std::map<std::string, OfReason> reasons;
    for (const ListedPart& listed : overview.parts) {
        const FoundPart& part = listed.found;
        const bool is_in_use = may_be_running_ && (part.reason == "attaching" || part.reason == "deleting" ||
                                                   part.reason.starts_with("tmp"));
        if (part.state != PartState::detached || part.place.storage.traits().is_in_bucket || is_in_use)
            continue;
        OfReason& own = reasons[part.reason];
        own.directories.push_back(part.place.directory);
        own.rows += listed.seen.part.rows;
        std::ranges::move(remedies.statement("ALTER", "DROP DETACHED PART " + quote(part.entry) +
                                                          " SETTINGS allow_drop_detached = 1"),
                          std::back_inserter(own.statements));
    }
    for (const auto& [reason, own] : reasons) {
        const std::vector<std::string> paths = measurable(own.directories);
        add_entry({.kind = "detached_parts",
                   .table = overview.table.name,
                   .title = counted(paths.size(), "detached part") + " of " + overview.table.name +
                            (reason.empty() ? "" : " (" + reason + ')'),
                   .loss = (own.rows != 0 ? counted(own.rows, "row") : "rows") + " that may exist nowhere else",
                   .paths = paths,
                   .remedy = {removal_if_stopped(paths), own.statements}});
    }
}

void ReclaimableSearch::add_kept_sources(const TableOverview& overview, const PastInstall& install) {
    std::vector<std::string> directories;
    for (const std::string& data_path : local_directories(overview.table))
        if (std::string own = InstallDirectory(overview.table, base_name(install.path)).on(data_path);
            is_directory(own))
            directories.push_back(std::move(own));
    ShellWords clean{"parts", "install", path_word(install.path), "--clean"};
    std::ranges::copy(options_.opening, std::back_inserter(clean));
    add_entry({.kind = "kept_sources",
               .table = overview.table.name,
               .title = "sources that an install kept in " + overview.table.name,
               .loss = "parts install --undo",
               .paths = measurable(directories),
               .remedy = {{clean}}});
}

void ReclaimableSearch::add_dropped_table(const TableOverview& overview) {
    std::vector<std::string> paths;
    bool is_local = true;
    for (const DataPath& data_path : overview.table.data_paths) {
        is_local = is_local && !data_path.storage.traits().is_in_bucket;
        if (!data_path.storage.traits().is_in_bucket)
            paths.push_back(data_path.directory);
    }
    paths.push_back(overview.table.definition_file.path);
    Reclaimable item{.kind = "dropped_table",
                     .table = overview.table.name,
                     .title = "dropped table " + overview.table.name,
                     .loss = "UNDROP TABLE, and so " + counted(overview.active_totals().rows, "row") +
                             "; a running server removes it within minutes",
                     .paths = measurable(paths)};
    // With its definition gone, a server would leave the table's objects in a bucket, and its nodes in Keeper.
    const TableDefinition* definition = overview.table.definition.get();
    if (!may_be_running_ && is_local && item.paths.size() == paths.size() && definition != nullptr &&
        !definition->engine.replicated && overview.table.why_unknown(Fact::all_parts) == nullptr)
        item.remedy.commands = {removal_of(item.paths)};
    add_entry(std::move(item));
}

void ReclaimableSearch::add_backups() {
    const struct {
        const char *area, *kind, *title;
    } places[] = {{"/shadow/", "freeze", "FREEZE copy "}, {"/backup/", "local_backup", "local backup "}};
    for (const auto& [area, kind, title] : places) {
        std::map<std::string, std::vector<std::string>> copies;
        for (const std::string& root : disk_roots_)
            for (const std::string& name : subdirectory_names(root + area))
                copies[name].push_back(root + area + name);
        for (const auto& [name, directories] : copies) {
            const std::vector<std::string> paths = measurable(directories);
            const auto is_a_disk = [&](const std::string& path) {
                return std::ranges::any_of(disk_roots_, [&](const std::string& root) { return is_within(root, path); });
            };
            if (std::ranges::none_of(paths, is_a_disk))
                add_entry({.kind = kind,
                           .title = title + unescape_file_name(name),
                           .loss = "this backup, and any that builds on it",
                           .paths = paths,
                           .remedy = {{removal_of(paths)}}});
        }
    }
}

void ReclaimableSearch::add_ownerless() {
    for (const std::string& directory : ownerless_)
        add_entry({.kind = "ownerless_directory",
                   .title = "ownerless directory " + base_name(directory),
                   .loss = "a table that no definition here names; if that was lost, this may be its only copy",
                   .paths = {directory},
                   // A running server makes a table's directory before it writes the definition.
                   .remedy = {removal_if_stopped({directory})}});
}

FreedBytes ReclaimableSearch::saved_by_merge(const ShrinkingParts& parts,
                                             const std::set<DiskUsage::Group>& gone) const {
    FreedBytes bytes = usage_.removing({parts.group}, gone);
    const uint64_t taken = bytes.freed + bytes.linked;
    // A part that stays keeps as many files, each with a last block that is partly empty.
    const uint64_t removed =
        parts.removed_fraction == 1 ? taken
        : parts.removed_fraction == 0
            ? taken - std::min(taken, parts.bytes)
            : std::min(taken, static_cast<uint64_t>(parts.removed_fraction * static_cast<double>(parts.bytes)));
    // The rows that stay are written anew, beside whatever files the other links keep.
    bytes.linked = std::min(removed, bytes.linked);
    bytes.freed = removed - bytes.linked;
    return bytes;
}

std::string ReclaimableSearch::holder_of(const FreedBytes& bytes) const {
    std::map<std::string, uint64_t> holders;
    for (const auto& [group, linked] : bytes.linked_by) {
        const auto title = titles_.find(group);
        holders[title != titles_.end()    ? title->second
                : active_.contains(group) ? "the active parts"
                                          : "other directories"] += linked;
    }
    const auto most = std::ranges::max_element(holders, {}, [](const auto& holder) { return holder.second; });
    return most == holders.end() ? "" : most->first + (holders.size() > 1 ? " and elsewhere" : "");
}

DataRootSpace ReclaimableSearch::finish() {
    add_backups();
    add_ownerless();
    usage_.measure(walked_);
    std::set<DiskUsage::Group> removable;
    for (const Entry& entry : entries_)
        if (entry.parts.empty())
            removable.insert(entry.group);
    space_.reclaimable_bytes = usage_.removing(removable).freed;

    for (auto& [item, group, parts] : entries_) {
        FreedBytes bytes = parts.empty() ? usage_.removing({group}) : FreedBytes();
        for (const ShrinkingParts& shrinking : parts) {
            const FreedBytes saved = saved_by_merge(shrinking, covered_);
            bytes.freed += saved.freed;
            bytes.linked += saved.linked;
            for (const auto& [holder, linked] : saved.linked_by)
                bytes.linked_by[holder] += linked;
            space_.reclaimable_bytes += saved_by_merge(shrinking, removable).freed;
        }
        item.freed_bytes = bytes.freed;
        item.linked_bytes = bytes.linked;
        item.linked_by = holder_of(bytes);
        item.is_estimate = !parts.empty();
        space_.reclaimable.push_back(std::move(item));
    }
    std::ranges::stable_sort(space_.reclaimable, std::greater(), &Reclaimable::freed_bytes);
    const FreedBytes active = usage_.removing(active_);
    space_.active_bytes = active.freed + active.linked;
    space_.total_bytes = usage_.total_bytes();
    std::ranges::copy(usage_.unreadable_paths(), std::back_inserter(space_.unmeasured));
    return std::move(space_);
}

DataRootSearches::DataRootSearches(const RepeatedOptions& options) : options_(options) {}

DataRootSearches::~DataRootSearches() = default;

void DataRootSearches::add(const TableOverview& overview) {
    const TableSnapshot& table = overview.table;
    if (!table.origin->is_whole_server || table.data_root.empty() || table.is_snapshot)
        return;
    std::unique_ptr<ReclaimableSearch>& search = searches_[table.data_root];
    if (!search)
        search = std::make_unique<ReclaimableSearch>(table, options_);
    search->add(overview);
}

std::vector<DataRootSpace> DataRootSearches::finish() {
    std::vector<DataRootSpace> spaces;
    spaces.reserve(searches_.size());
    for (const auto& [root, search] : searches_)
        spaces.push_back(search->finish());
    return spaces;
}

} // namespace parts
