// An undo is the swap run backwards. The sources go in first, where the new part still covers them, and then one rename
// takes the new part out. It goes back to new/, so the journal shows it as not installed.

#include "formats/base/workers.h"
#include "lib/install/fingerprint.h"
#include "lib/install/table_install.h"
#include "lib/table/changes/pending.h"

#include <algorithm>

namespace parts {
namespace {

class PlainUndo {
public:
    explicit PlainUndo(TableInstall& install) : install_(install), directory_(install.directory) {
        for (const JournalPart& entry : install.journal->parts)
            for (const std::string& source : entry.replaced)
                ++successors_[source];
    }

    [[nodiscard]] bool has_work() const { return !install_.journal->parts.empty(); }

    /// Refuses unless each installed part can be taken out of the table as it is listed.
    void plan(const TableSnapshot& table) {
        table.require(Fact::pending_changes);
        const TableChanges changes(table);
        steps_.clear();
        for (const JournalPart& entry : install_.journal->parts) {
            if (install_.is_waiting(entry.name))
                continue;
            const NewPart& part = *std::ranges::find(install_.record().parts, entry.name, &NewPart::name);
            steps_.push_back({&entry, find_installed(table, part, entry)});
            for (const std::string& source : entry.replaced)
                if (directory_.directory_with("old/" + source).empty() && is_covered(entry, source))
                    throw Error::damaged("the source " + source + " is no longer kept here", "restore it from a backup")
                        .in(directory_.path());
            if (!entry.replaced.empty())
                require_changes_remain(table, changes, part, entry);
        }
    }

    /// A server removes covered parts, so they go back as further links, and old/ keeps its own.
    void prepare() const {
        directory_.remove("back");
        std::vector<std::pair<std::string, std::string>> links;
        std::set<std::string> disks;
        for (const Step& step : steps_) {
            for (const std::string& source : step.entry->replaced) {
                if (!is_covered(*step.entry, source))
                    continue;
                const std::string kept = directory_.on(*disks.insert(directory_.directory_with("old/" + source)).first);
                links.emplace_back(kept + "/old/" + source, make_directories(kept + "/back") + '/' + source);
            }
        }
        parallel_for(links.size(), [&](size_t i) { link_tree(links[i].first, links[i].second); });
        std::ranges::for_each(disks, sync_file_system);
    }

    void carry_out(const TableSnapshot& table, bool& has_changed) {
        install_.save_journal(InstallState::undoing);
        has_changed = true;
        std::set<std::string> present;
        for (const FoundPart& part : table.parts)
            if (part.state != PartState::detached)
                present.insert(part.entry);
        for (const Step& step : steps_)
            for (const std::string& source : step.entry->replaced)
                if (is_covered(*step.entry, source) && !present.contains(source))
                    put_back("back/", source);
        sync_table();
        for (const Step& step : steps_) {
            const std::string disk =
                step.installed.empty() ? local_directories(table).front() : parent_path(step.installed);
            const std::string waiting = directory_.on(disk) + "/new/" + step.entry->name.to_string();
            if (step.installed.empty())
                make_directories(waiting);
            else
                move_path(step.installed, waiting);
        }
        sync_table();
        for (const JournalPart& entry : install_.journal->parts)
            for (const std::string& source : entry.replaced)
                if (!is_covered(entry, source))
                    put_back("old/", source);
        sync_table();
    }

    void report(InstallResult& result) const {
        for (const JournalPart& entry : install_.journal->parts) {
            const NewPart& part = *std::ranges::find(install_.record().parts, entry.name, &NewPart::name);
            result.parts.push_back({entry.name, entry.installed_as, part.rows, entry.replaced});
        }
    }

private:
    struct Step {
        const JournalPart* entry;
        std::string installed; ///< Its directory. Empty if the server has taken it out.
    };

    /// Whether the source can lie in the table beside the new part. The others came from detached/, or were misplaced.
    [[nodiscard]] bool is_covered(const JournalPart& entry, const std::string& source) const {
        const std::optional<PartName> name = parse_part_name(source);
        return name && entry.installed_as.covers(*name) && successors_.at(source) == 1;
    }

    [[nodiscard]] static std::string find_installed(const TableSnapshot& table, const NewPart& part,
                                                    const JournalPart& entry) {
        const PartName& name = entry.installed_as;
        const std::set<std::string> sources(entry.replaced.begin(), entry.replaced.end());
        bool was_rejected = false;
        for (const FoundPart& one : table.parts) {
            const PartName& other = one.place.name;
            was_rejected |= one.state == PartState::detached && other == name && one.reason.starts_with("broken");
            if (one.state != PartState::active || !other.shares_blocks(name))
                continue;
            if (other == name && content_of(one.place).hash == part.hash)
                return one.place.directory;
            if (!sources.contains(one.entry))
                throw Error::refused(name.to_string() + " has since been merged or mutated into " + one.entry,
                                     "parts cat still reads the sources, in the table's parts_install/")
                    .in(table.directory);
        }
        // A server removes an empty part by itself. Any other was dropped on purpose.
        if (part.rows != 0 && !was_rejected)
            throw Error::refused(name.to_string() + " has since left the table",
                                 "parts cat still reads the sources, in the table's parts_install/")
                .in(table.directory);
        return {};
    }

    /// The server must still have the changes that the new part holds, to make them in the sources.
    void require_changes_remain(const TableSnapshot& table, const TableChanges& changes, const NewPart& part,
                                const JournalPart& entry) const {
        const InstallRecord& record = install_.record();
        const auto refusal = [&](const std::string& change) {
            return Error::refused(entry.installed_as.to_string() +
                                      " has a change that its sources would lose: " + change,
                                  "parts cat still reads the sources, in the table's parts_install/")
                .in(table.directory);
        };
        for (const auto& [number, hash] : record.mutations)
            if (number <= part.name.data_version() &&
                std::ranges::count(table.mutations, number, &Mutation::number) == 0)
                throw refusal("mutation_" + std::to_string(number) + ".txt");
        for (const std::string& patch : record.patches)
            if (std::ranges::count(table.parts, patch, &FoundPart::entry) == 0)
                throw refusal(patch);
        for (const std::string& patch : changes.patches_on(entry.installed_as))
            if (!std::ranges::binary_search(record.patches, patch))
                throw refusal(patch);
    }

    void put_back(const std::string& area, const std::string& source) const {
        if (const std::string disk = directory_.directory_with(area + source);
            !disk.empty() && !path_exists(disk + '/' + source))
            move_path(directory_.on(disk) + '/' + area + source, disk + '/' + source);
    }

    void sync_table() const {
        for (const std::string& disk : local_directories(install_.table))
            for (const std::string& path : {disk, disk + "/detached", directory_.on(disk) + "/new"})
                if (is_directory(path))
                    sync_path(path);
    }

    TableInstall& install_;
    const InstallDirectory& directory_;
    std::map<std::string, size_t> successors_; ///< How many new parts were made of each source.
    std::vector<Step> steps_;
};

/// A server caches by a part's name, and its own next merge gives another part the name that has just been freed.
void drop_caches(const Client& client) {
    for (const char* cache : {"MARK", "UNCOMPRESSED", "MMAP", "INDEX MARK", "INDEX UNCOMPRESSED", "PRIMARY INDEX",
                              "QUERY CONDITION", "VECTOR SIMILARITY INDEX", "PAGE"}) {
        try {
            client.execute(std::string("SYSTEM DROP ") + cache + " CACHE");
        } catch (const Error& error) {
            // A server that does not know the statement has no such cache.
            if (error.cause.find("SYNTAX_ERROR") == std::string::npos &&
                error.cause.find("Syntax error") == std::string::npos)
                throw;
        }
    }
}

} // namespace

void undo_plain(std::span<TableInstall> installs, TableAccess& access, InstallResult& result, bool& has_changed) {
    TableSnapshot table = list_again(installs.front().table);
    const InstallOptions& options = installs.front().options;
    std::vector<PlainUndo> plans;
    for (TableInstall& install : installs)
        if (install.journal)
            plans.emplace_back(install).plan(table);
    for (const PlainUndo& plan : plans)
        plan.report(result);
    if (options.dry_run)
        return;
    if (std::ranges::any_of(plans, &PlainUndo::has_work)) {
        access.require_own_server();
        std::ranges::for_each(plans, &PlainUndo::prepare);
        // Also beforehand, so that a user without the right to do it is stopped before anything has changed.
        if (access.client() != nullptr)
            drop_caches(*access.client());
        access.while_unused([&] {
            table = list_again(std::move(table));
            for (PlainUndo& plan : plans)
                plan.plan(table);
            for (PlainUndo& plan : plans)
                plan.carry_out(table, has_changed);
        });
        if (access.client() != nullptr)
            drop_caches(*access.client());
    }
    for (const TableInstall& install : installs)
        install.directory.remove_all();
}

} // namespace parts
