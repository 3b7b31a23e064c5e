#pragma once

#include "lib/table/snapshot.h"

namespace parts {

/// A part whose rows went into a new one.
struct SourcePart {
    PartName name;
    std::string hash; ///< As hash_of_all_files in system.parts. Empty if its checksums are lost.
    /// A server will not load it, and will move it to detached/ by itself.
    bool is_rejected = false;
    std::vector<std::string> mutations; ///< Those pending on it that the new part holds.

    static SourcePart of(const Part& part);
};

/// A part that was written, to be attached.
struct NewPart {
    PartName name;
    std::string path;
    std::vector<SourcePart> sources; ///< None if its rows come from another table.
};

enum class InstallMode : uint8_t {
    automatic,   ///< An addition for a backup, for detached or rejected sources and for none; else a replacement.
    replacement, ///< The table holds the sources, which are detached.
    addition,    ///< The table does not hold these rows.
};

/// The statements that put new parts into a running table. Run in order up to the first error, they either install
/// the parts or change no row, whatever has happened to the table meanwhile. They destroy nothing.
struct InstallScript {
    std::vector<std::string> statements;
    InstallMode mode = InstallMode::replacement;
    std::string table;     ///< As SQL.
    bool is_named = false; ///< Otherwise the statements take the table's name as the query parameter `table`.
};

struct InstallOptions {
    InstallMode mode = InstallMode::automatic;
    std::string cluster = "{cluster}"; ///< Where the replicas of a Replicated table are.
};

/// `parts` are in name order, and go into the table that `table` defines. `afterwards` are ALTER commands for what
/// they lack, such as MATERIALIZE INDEX.
InstallScript install_script(const FoundTable& found, const TableDefinition& table, std::span<const NewPart> parts,
                             const InstallOptions& options = {}, const std::vector<std::string>& afterwards = {});

/// Whether the rows that remain of a key depend on which of them is in the newer part.
bool depends_on_part_order(const TableDefinition& table);

} // namespace parts
