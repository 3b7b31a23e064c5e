#pragma once

#include "formats/storage/backup/tool_backup.h"
#include "lib/table/catalog.h"
#include "lib/table/path_search.h"

namespace parts {

/// A directory under two names. Links can lead into a data root or out of one, so either may show whose it is.
struct ResolvedPath {
    std::string real;
    std::string as_given;
    Storage storage;
    std::shared_ptr<const Backup> backup; ///< The `storage`, if that is one.

    [[nodiscard]] ResolvedPath parent() const { return {parent_path(real), parent_path(as_given), storage, backup}; }
    [[nodiscard]] bool holds(std::string_view name) const { return storage.exists(real + '/' + std::string(name)); }
};

/// Says whose table a directory is, and keeps each table once, by however many disks and links it is reached.
class TableRegister {
public:
    /// Throws if the `config_file` cannot be used.
    explicit TableRegister(const OpenOptions& options);

    /// The table with this directory or detached/, which need not exist if a data root declares it.
    /// The references that these return hold until the next table is added.
    LocatedTable& at(const ResolvedPath& path, const std::string& projection = {});
    LocatedTable& at(const ToolBackupTable& listed, const std::string& projection = {});
    /// A backup that stands for its own faults, since it shows no table.
    LocatedTable& bare_backup(const std::string& root);

    /// The server of a data root. Without a root, the one of the configuration that was given.
    const std::shared_ptr<ServerView>& server(const std::string& root = {});
    Catalog& catalog() { return catalog_; }

    [[nodiscard]] size_t size() const { return tables_.size(); }
    std::span<LocatedTable> tables() { return tables_; }
    /// Puts the tables from `first` on in the order of their names.
    void sort_from(size_t first);
    std::vector<LocatedTable> take() { return std::move(tables_); }

private:
    [[nodiscard]] LocatedTable identify(const ResolvedPath& data_path);
    [[nodiscard]] LocatedTable identify_in_backup(const ResolvedPath& data_path);
    [[nodiscard]] std::vector<std::string> possible_roots(const TablePath& path, const Storage& storage);
    LocatedTable& add(LocatedTable located);
    [[nodiscard]] static std::string key_of(const LocatedTable& located);

    const OpenOptions& options_;
    Catalog catalog_;
    std::map<std::string, std::shared_ptr<ServerView>> servers_;
    std::vector<LocatedTable> tables_;
    std::map<std::string, size_t> positions_;
};

} // namespace parts
