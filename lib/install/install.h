#pragma once

#include "lib/install/swap.h"
#include "lib/install/table_access.h"

namespace parts {

enum class InstallAction : uint8_t { install, undo, clean };

struct InstallOptions {
    InstallAction action = InstallAction::install;
    std::string into; ///< Empty for the table that the record names.
    OpenOptions opening;
    ServerOptions server;
    BlockChoice blocks = BlockChoice::automatic;
    std::vector<std::string> partitions; ///< Empty for all.
    bool writes_are_stopped = false;
    bool dry_run = false;
    bool verifies_parts = true; ///< Only a dry run may leave that to the run that follows it.
};

enum class InstallRoute : uint8_t { stopped_server, detach_and_attach, replace_partition };

struct InstalledPart {
    PartName name;         ///< In the record.
    PartName installed_as; ///< A Replicated table then gives it other block numbers.
    uint64_t rows = 0;
    std::vector<std::string> sources; ///< What it replaces.
    bool was_there = false;           ///< Nothing was to do.
};

/// What was done in one table, or in a dry run would be.
struct InstallResult {
    std::string table;
    std::string directory;
    InstallRoute route = InstallRoute::stopped_server;
    std::vector<InstalledPart> parts;
    uint64_t kept_bytes = 0; ///< After --clean, those that are no longer kept.
    double pause_seconds = 0, own_pause_seconds = 0;
    /// Statements that build the indexes and statistics that the parts lack. They are mutations, and rule out an undo.
    std::vector<std::string> follow_up;
};

/// A record, and the directory that holds it and its parts.
struct WrittenParts {
    std::string directory;
    InstallRecord record;
};

/// Those in an --output directory, in its directory for each table, or in what an install has left in a table.
std::vector<WrittenParts> find_written_parts(const std::string& directory);

/// Works through the tables one by one, after seeing that none refuses. A refusal means that no table has changed. Any
/// other Error says what state the table is in.
std::vector<InstallResult> install(const std::string& directory, const InstallOptions& options);

/// The same for one table that the caller has access to.
InstallResult install_into(const TableSnapshot& table, TableAccess& access, std::span<const WrittenParts> written,
                           const InstallOptions& options);

} // namespace parts
