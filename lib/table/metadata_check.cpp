#include "lib/table/metadata_check.h"

#include "formats/base/quoting.h"
#include "lib/schema/setting_classes.h"
#include "lib/table/catalog.h"
#include "lib/table/completeness.h"
#include "lib/table/origin.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <filesystem>

// Must agree with ClickHouse's loadMetadata, DatabaseOnDisk::iterateMetadataFiles and DatabaseAtomic.

namespace parts {
namespace {

/// Whether a server passes over this entry of a database's directory, or tidies it away.
bool is_tolerated_in_metadata(std::string_view name) {
    constexpr std::string_view endings[] = {".sql.bak",      ".sql.detached",  ".sql.tmp",
                                            ".sql.tmp_drop", ".tmp_move_from", ".tmp_move_to"};
    return name.starts_with('.') || std::ranges::any_of(endings, [&](auto ending) { return name.ends_with(ending); });
}

/// A setting that is not known here may be a newer server's, and so is no damage.
void check_setting_names(const std::vector<Setting>& settings, const std::string& file, StorageFindings& outcome) {
    for (const Setting& setting : settings)
        if (setting.name != "flatten_nested" && class_of_table_setting(setting.name) == TableSettingClass::unknown)
            outcome.undecided.push_back(
                Error::refused("the setting " + setting.name + " is not known here, and a server that does not know " +
                                   "it either does not load the table",
                               "look for it in the server's system.merge_tree_settings, and take it out of this file "
                               "if it is not there")
                    .in(file));
}

class RootCheck {
public:
    /// `members` are the positions of the root's own tables.
    RootCheck(std::span<const TableSnapshot> tables, std::span<StorageFindings> per_table,
              const std::vector<size_t>& members)
        : tables_(tables), per_table_(per_table), members_(members), root_(tables[members.front()].data_root),
          has_store_(is_directory(root_ + "/store")) {
        for (const size_t i : members) {
            is_whole_root_ |= tables[i].origin->is_whole_server;
            by_file_.emplace(tables[i].definition_file.path, i);
            by_directory_.emplace(parent_path(tables[i].definition_file.path), i);
        }
    }

    void run() {
        const std::vector<DeclaredDatabase> databases = declared_databases(root_, {});
        bool has_read_all = true;
        for (const DeclaredDatabase& database : databases) {
            const auto first = by_directory_.find(database.directory);
            if (first == by_directory_.end() && !is_whole_root_)
                continue;
            current_ = first != by_directory_.end() ? first->second : members_.front();
            try {
                check_database(database);
            } catch (const Error& error) {
                per_table_[current_].not_checked.push_back(error);
                has_read_all = false;
            }
        }
        for (const size_t i : members_)
            check_definition(tables_[i], per_table_[i]);
        if (is_whole_root_)
            check_rest_of_root(has_read_all && !databases.empty());
    }

private:
    void report(const std::string& path, std::string cause, std::string remedy) {
        const auto table = by_file_.find(path);
        per_table_[table != by_file_.end() ? table->second : current_].damage.push_back(
            Error::damaged(std::move(cause), std::move(remedy)).in(path));
    }

    void check_database(const DeclaredDatabase& database) {
        const std::string link = root_ + "/metadata/" + database.escaped_name;
        std::error_code unknown;
        const bool is_link = std::filesystem::is_symlink(link, unknown);
        if (database.definition_file.empty()) {
            // A server makes these two by itself, and takes a plain directory for an Ordinary database.
            if (database.escaped_name != "default" && database.escaped_name != "system") {
                if (is_link && is_directory(link) && !list_directory(link).empty())
                    report(link + ".sql", "the database's definition is missing, so the server has none of its tables",
                           "restore it from a replica or a backup");
                return;
            }
        } else {
            check_content(database.definition_file, "database");
        }
        if (!database.store_path.empty() && has_store_ && !is_link && is_directory(link))
            report(link,
                   "this is a directory in the place of a link to " + database.store_path +
                       ", so the server does not start; copying with cp -L or rsync -L does that",
                   database.directory == link ? "move it to " + root_ + '/' + database.store_path
                                              : "move it out of metadata/, and the server makes the link again");
        if (!Storage().is_directory(database.directory) || !directories_.insert(database.directory).second)
            return;
        for (const DirectoryEntry& entry : list_directory(database.directory)) {
            const std::string path = database.directory + '/' + entry.name;
            if (is_tolerated_in_metadata(entry.name))
                continue;
            if (!entry.name.ends_with(".sql") || entry.is_directory)
                report(path, "the server does not start with this among a database's definitions",
                       "move it out of metadata/");
            else if (!path_exists(path + ".detached"))
                check_content(path, "table");
        }
    }

    void check_content(const std::string& path, const std::string& kind) {
        const std::string text = read_stored_file(path);
        const bool needs_engine = kind == "database" || by_file_.contains(path);
        if (text.find('\0') != std::string::npos || text.find_first_not_of(" \t\r\n") == std::string::npos ||
            (needs_engine && text.find("ENGINE") == std::string::npos)) {
            cut_short_.insert(path);
            return report(path, "the " + kind + "'s definition is blank or cut short, so the server does not start",
                          std::string("restore it from a replica or a backup") +
                              (by_file_.contains(path) ? ", or start from the draft that parts inspect makes" : ""));
        }
        const std::string stored = store_path_of(text);
        if (const auto [first, is_new] = by_uuid_.try_emplace(stored, path); !is_new && !stored.empty()) {
            const bool is_in_use = by_file_.contains(path) || is_directory(path.substr(0, path.rfind('.')));
            report(is_in_use ? first->second : path,
                   "it has the same UUID as " + base_name(is_in_use ? path : first->second) +
                       ", so the server does not start",
                   "move the copy out of metadata/");
        }
    }

    void check_definition(const TableSnapshot& table, StorageFindings& outcome) const {
        const std::string& file = table.definition_file.path;
        if (table.has_given_definition || table.is_dropped || file.empty() || cut_short_.contains(file))
            return;
        if (table.definition)
            return check_setting_names(table.definition->syntax.settings, file, outcome);
        const Error& why = *table.why_unknown(Fact::definition);
        if (why.kind == ErrorKind::usage || (is_whole_root_ && why.kind != ErrorKind::unreadable))
            outcome.undecided.push_back(
                Error::refused("the definition is not understood here, so a server may not load it either: " +
                                   why.cause,
                               "compare it with a replica's or a backup's")
                    .in(file));
    }

    void check_rest_of_root(bool has_all_definitions) {
        const ServerView& server = *tables_[members_.front()].origin->server;
        StorageFindings& first = per_table_[members_.front()];
        check_setting_names(server.config().merge_tree, server.config_file(), first);
        check_setting_names(server.config().replicated_merge_tree, server.config_file(), first);
        if (const std::vector<std::string> names = frozen_copies(root_); !names.empty())
            first.not_checked.push_back(
                Error::refused("the FREEZE copies in shadow/: " + join_first(names), "give each of them as a path"));
        Catalog catalog;
        for (const size_t i : members_) {
            const TableSnapshot& table = tables_[i];
            const std::string& path = table.origin->table_path;
            if (path.empty() || table.parts.empty() || catalog.find(root_, path, {}) != nullptr)
                continue;
            const Error lost = Error::damaged("no definition in metadata/ leads to this directory, so the server does "
                                              "not have its rows, and may delete it in time",
                                              "restore the table's file in metadata/, or start from the draft that "
                                              "parts inspect makes; if it was dropped, move the directory away")
                                   .in(table.directory);
            // A running server writes the parts of a new or temporary table before any definition.
            (has_all_definitions && !table.server_is_running() ? per_table_[i].damage : per_table_[i].undecided)
                .push_back(lost);
        }
    }

    std::span<const TableSnapshot> tables_;
    std::span<StorageFindings> per_table_;
    const std::vector<size_t>& members_;
    std::string root_;
    bool has_store_;
    bool is_whole_root_ = false;
    size_t current_ = 0; ///< The table that gets the faults of the database being checked.
    std::map<std::string, size_t> by_file_, by_directory_;
    std::map<std::string, std::string> by_uuid_;
    std::set<std::string> directories_, cut_short_;
};

} // namespace

void check_metadata(std::span<const TableSnapshot> tables, std::span<StorageFindings> per_table) {
    std::map<std::string, std::vector<size_t>> roots;
    for (size_t i = 0; i < tables.size(); ++i)
        if (const TableSnapshot& table = tables[i];
            table.is_whole && !table.is_detached && !table.is_snapshot && !table.data_root.empty())
            roots[table.data_root].push_back(i);
    for (const auto& [root, members] : roots)
        RootCheck(tables, per_table, members).run();
}

} // namespace parts
