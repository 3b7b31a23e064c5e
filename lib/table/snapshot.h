#pragma once

#include "lib/schema/definition.h"
#include "lib/table/discovery.h"

#include <map>

namespace parts {

struct TableSnapshot;

/// What the user says of the tables to open, besides their paths.
struct OpenOptions {
    std::string schema_file;       ///< May be empty.
    bool trusts_schema = false;    ///< It is right, whatever the server's metadata says.
    bool prefers_metadata = false; ///< It is only for a table whose own definition is out of sight.
    BindOptions bind;
    std::string config_file;                  ///< Empty for the one in the data root.
    std::map<std::string, std::string> disks; ///< Where a disk or its bucket is on this machine, by the disk's name.
    std::vector<std::string> base_backups;    ///< Where the bases of incremental backups have moved to.
    /// If any, the only ones whose data will be read: a compressed archive then unpacks no other.
    std::vector<std::string> partitions;
    /// A backup that cannot be opened gives a table with no parts, which `check_storage` reports, and not an Error.
    bool keeps_broken_backups = false;
    /// The user is content with the parts that can be seen. Only for commands that write no part.
    bool allows_partial = false;
    /// Told of each table as it is opened. May be empty.
    std::function<void(const TableSnapshot&)> on_open;
};

/// Who named the server's time zone.
enum class ZoneSource : uint8_t { given, configured, this_machine };

/// A table at one moment: its parts, its definition, the changes that wait, and what is not known of it.
/// A command states what it needs with `require`, and reports the other `unknowns`.
struct TableSnapshot : FoundTable {
    TableDefinitionPtr definition; ///< Null if unknown.
    /// That of `server_definition_file`. Null if there is none, or it cannot be used.
    TableDefinitionPtr server_definition;
    ExprContext context; ///< The server's, also where there is no definition.
    ZoneSource zone_source = ZoneSource::this_machine;
    std::string config_file;             ///< The server's configuration; empty if it is out of sight.
    std::vector<std::string> configured; ///< What came from that, a phrase each. No secret is among them.
    std::optional<Error> config_fault;   ///< Why the one in the data root is not used.
    /// For `check_storage`.
    std::shared_ptr<const struct TableOrigin> origin;

    /// Null if the fact is known.
    [[nodiscard]] const Error* why_unknown(Fact fact) const;
    /// Throws unless the fact is known. This and the next let missing parts pass under `allows_partial`.
    void require(Fact fact) const;
    /// Throws if the whole table was asked for, and one of its directories is known to be unavailable.
    void require_available() const;
    [[nodiscard]] const TableDefinition& require_definition() const;
    /// That of the selected places: the projection's own, if the user named .proj directories. Null if unknown.
    [[nodiscard]] const TableDefinition* definition_of_places() const;

    /// Loads parts on all threads, each with the changes that are pending on it.
    [[nodiscard]] std::vector<Part> load(std::span<const PartPlace> places) const;
};

/// The tables that `paths` lead to: in the order of the paths, and by name within a data root. A `schema_file` that
/// cannot be used is an Error, since the user asked for it; any other definition is then merely unknown.
std::vector<TableSnapshot> open_tables(const std::vector<std::string>& paths, const OpenOptions& options = {});
/// For commands that work on one table: throws a usage Error that lists them if there are several.
/// Calls `require_available`.
TableSnapshot open_table(const std::vector<std::string>& paths, const OpenOptions& options = {});

/// The table that `file` defines, with no parts, on the server of `neighbour`. It has a name only if the file lies in
/// that server's metadata.
TableSnapshot open_definition(const std::string& file, const TableSnapshot& neighbour, const OpenOptions& options);

/// For `load_part`: the table's index_granularity, or 0 without a table.
inline uint64_t granularity_if_known(const TableDefinition* table) {
    return table != nullptr ? table->settings.index_granularity : 0;
}

} // namespace parts
