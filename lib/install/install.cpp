#include "lib/install/install.h"

#include "formats/base/quoting.h"
#include "lib/install/replace_partition.h"
#include "lib/install/stop_signals.h"
#include "lib/wording/wording.h"

#include <algorithm>
#include <filesystem>

namespace parts {
namespace {

void add_records_in(const std::string& directory, std::vector<WrittenParts>& found) {
    for (const DirectoryEntry& entry : list_directory(directory))
        if (!entry.is_directory && is_record_file(entry.name))
            found.push_back({directory, read_record(directory + '/' + entry.name)});
}

std::string target_of(const WrittenParts& written, const InstallOptions& options) {
    if (!options.into.empty())
        return options.into;
    if (is_left_by_install(written.directory))
        return parent_path(parent_path(written.directory));
    const std::string remedy = "name the table's directory with --into; system.tables has it in data_paths";
    if (written.record.directory.empty())
        throw Error::usage("the parts were not made from a server's own table, so theirs is not known", remedy);
    if (!path_exists(parent_path(written.record.directory)) ||
        !std::filesystem::exists(std::filesystem::symlink_status(written.record.directory)))
        throw Error::unreadable("the table that was read is not here", remedy).in(written.record.directory);
    return written.record.directory;
}

TableSnapshot open_target(const std::string& path, std::span<const WrittenParts> written,
                          const InstallOptions& options) {
    TableSnapshot table = open_table({path}, options.opening);
    if (!table.is_whole)
        throw Error::usage("--into takes a table's directory, and not a part's").in(path);
    const std::string& uuid = table.require_definition().syntax.uuid;
    for (const WrittenParts& one : written)
        if (options.into.empty() && !is_left_by_install(one.directory) && !uuid.empty() && !one.record.uuid.empty() &&
            uuid != one.record.uuid)
            throw Error::refused("another table has taken the name of the one that the parts were made for",
                                 "name the one that is to get them with --into")
                .in(path);
    return table;
}

void clean(std::span<TableInstall> installs, const TableAccess& access) {
    for (const TableInstall& install : installs)
        if (install.journal && install.journal->state != InstallState::installed)
            throw Error::refused("this install is half done, and still needs what it keeps",
                                 "finish it by running it again, or take it back with --undo")
                .in(install.directory.path());
    for (const TableInstall& install : installs) {
        if (install.options.dry_run)
            continue;
        if (access.client() != nullptr && !install.journal && install.table.definition->engine.replicated)
            drop_staging_table(install, access);
        install.directory.remove_all();
    }
}

void add_follow_up(const TableSnapshot& table, const InstallRecord& record, InstallResult& result) {
    const std::optional<TableName> name = live_name(table);
    std::set<std::string> partitions;
    for (const NewPart& part : record.parts)
        if (std::ranges::count(result.parts, part.name, &InstalledPart::name) != 0)
            partitions.insert(part.name.partition);
    for (const std::string& command : record.omissions)
        for (const std::string& partition : partitions)
            result.follow_up.push_back("ALTER TABLE " + (name ? name->sql() : quote_name_if_needed(table.name)) + ' ' +
                                       command + " IN PARTITION ID " + quote(partition));
}

/// Exit 4 promises that the table is as it was, and exit 3 says what state it is in.
Error with_state(Error error, bool has_changed, bool may_be_detached) {
    if (error.kind == ErrorKind::usage || (error.kind == ErrorKind::refused && !has_changed && !may_be_detached))
        return error;
    if (error.kind == ErrorKind::refused)
        error.kind = ErrorKind::output;
    error.cause += may_be_detached ? ". The table may still be detached, with each row in it once"
                   : has_changed   ? ". The work is not finished, and the table has each row once"
                                   : ". This run has not changed the table, which has each row once";
    error.remedy += std::string(error.remedy.empty() ? "" : "; then ") + "run the same command again";
    return error;
}

} // namespace

std::vector<WrittenParts> find_written_parts(const std::string& given) {
    std::string directory = std::filesystem::absolute(given).lexically_normal().string();
    if (directory.size() > 1 && directory.back() == '/')
        directory.pop_back();
    if (!is_directory(directory))
        throw Error::unreadable("there is no such directory",
                                "give the --output directory of the command that wrote the parts")
            .in(given);
    std::vector<WrittenParts> found;
    add_records_in(directory, found);
    for (const DirectoryEntry& entry : list_directory(directory))
        if (entry.is_directory && !entry.name.starts_with("tmp") && !parse_part_name(entry.name))
            add_records_in(directory + '/' + entry.name, found);
    if (found.empty())
        throw Error::damaged("it holds no record of written parts",
                             "give the whole --output directory, with its files whose names start with a dot")
            .in(given);
    return found;
}

InstallResult install_into(const TableSnapshot& table, TableAccess& access, std::span<const WrittenParts> written,
                           const InstallOptions& options) {
    const bool is_replicated = table.require_definition().engine.replicated;
    InstallResult result{.table = table.name,
                         .directory = table.directory,
                         .route = is_replicated                ? InstallRoute::replace_partition
                                  : access.client() != nullptr ? InstallRoute::detach_and_attach
                                                               : InstallRoute::stopped_server};
    bool has_changed = false;
    try {
        std::vector<TableInstall> installs;
        installs.reserve(written.size());
        for (const WrittenParts& one : written)
            installs.emplace_back(table, one, options);
        const auto count_kept_bytes = [&] {
            for (const TableInstall& one : installs)
                result.kept_bytes += one.directory.kept_bytes();
        };
        const bool undoes = options.action == InstallAction::undo;
        if (options.action == InstallAction::clean) {
            count_kept_bytes();
            clean(installs, access);
            return result;
        }
        if (is_replicated)
            for (TableInstall& one : installs)
                (undoes ? undo_replicated : install_replicated)(one, access, result, has_changed);
        else
            (undoes ? undo_plain : install_plain)(installs, access, result, has_changed);
        count_kept_bytes();
    } catch (const Error& error) {
        throw with_state(error, has_changed, access.client() != nullptr && access.may_be_detached());
    }
    if (options.action == InstallAction::install)
        for (const WrittenParts& one : written)
            add_follow_up(table, one.record, result);
    result.pause_seconds = access.pause_seconds();
    result.own_pause_seconds = access.own_pause_seconds();
    return result;
}

std::vector<InstallResult> install(const std::string& directory, const InstallOptions& options) {
    std::map<std::string, std::vector<WrittenParts>> by_table;
    std::set<std::string> sources;
    std::set<std::string> partitions;
    for (WrittenParts& written : find_written_parts(directory)) {
        sources.insert(written.directory);
        for (const NewPart& part : written.record.parts)
            partitions.insert(part.name.partition);
        by_table[target_of(written, options)].push_back(std::move(written));
    }
    if (!options.into.empty() && sources.size() > 1)
        throw Error::usage("--into names one table, and the directory has the parts of several",
                           "give the directory of one of them, such as " + *sources.begin());
    for (const std::string& partition : options.partitions)
        if (!partitions.contains(partition))
            throw Error::usage("no new part is of the partition " + quote(partition));

    std::vector<TableSnapshot> tables;
    for (const auto& [path, written] : by_table)
        tables.push_back(open_target(path, written, options));
    const auto work_on_all = [&](const InstallOptions& how) {
        std::vector<InstallResult> results;
        for (const auto& [path, written] : by_table) {
            const TableSnapshot& table = tables[results.size()];
            try {
                if (StopSignals::received() != 0)
                    throw Error::output("a signal stopped the run before " + table.name, "run the same command again");
                TableAccess access(table, how.server);
                results.push_back(install_into(table, access, written, how));
            } catch (Error& error) {
                if (!how.dry_run && !results.empty()) {
                    error.kind = error.kind == ErrorKind::refused ? ErrorKind::output : error.kind;
                    error.cause += ". The work is done in the " + counted(results.size(), "table") + " before this one";
                }
                throw;
            }
        }
        return results;
    };
    if (tables.size() > 1 && !options.dry_run) {
        InstallOptions trial = options;
        trial.dry_run = true;
        trial.verifies_parts = false;
        work_on_all(trial);
    }
    return work_on_all(options);
}

} // namespace parts
