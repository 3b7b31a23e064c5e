#pragma once

#include "formats/part/part.h"

namespace parts {

enum class PartState : uint8_t {
    active,
    covered,   ///< Replaced by another part, and waiting for removal.
    temporary, ///< Unfinished or half removed; a server deletes it when it starts.
    detached,
};

/// A directory that holds a part, or did.
struct FoundPart {
    std::string entry; ///< The directory's own name, with any prefix.
    PartPlace place;
    PartState state = PartState::active;
    bool has_name = true;   ///< False if `entry` is no part name, so that `place.name` means nothing.
    std::string covered_by; ///< The entry of an active part that covers this one.
    std::string reason;     ///< The prefix of a name in detached/, such as "broken-on-start".
    std::string disk;       ///< Empty if not known.
    bool selected = false;  ///< Whether a command should work on it.
};

/// A mutation_N.txt file. It outlives the work: it is pending on the parts whose data version is below `number`.
struct Mutation {
    int64_t number = 0;
    StoredFile file;

    /// The commands as the file states them.
    [[nodiscard]] std::string read_commands() const;
};

/// What a command may need to know of a table, and one directory does not always show.
enum class Fact : uint8_t {
    definition,
    all_parts,       ///< None lies on a disk or in a backup that is unavailable.
    pending_changes, ///< Its mutations and patch parts.
    server_state,    ///< Whether a server is running on it.
};

struct Unknown {
    Fact fact = Fact::definition;
    Error why; ///< To throw where the fact is needed, and to print where it is not.
};

/// A table's directory on one of its disks, as in `data_paths` of system.tables.
struct DataPath {
    std::string disk; ///< Empty if not known.
    std::string directory;
    Storage storage;
    uint64_t reserved_bytes = 0; ///< What the server keeps free on the disk.
};

/// The parts of one table that the user's paths lead to, and everything that lies beside them.
struct FoundTable {
    std::string name;      ///< "database.table" where that is known, else the directory's name.
    std::string directory; ///< The table's directory that the paths led to, or its detached/. See `data_paths`.
    std::string data_root; ///< The server's data directory, if the table lies in one.
    /// The --schema file, else the table's file in metadata/. Empty if there is neither.
    StoredFile definition_file;
    bool has_given_definition = false; ///< `definition_file` is the --schema file.
    StoredFile server_definition_file; ///< The file in metadata/ that it stands in for, and must agree with.

    bool is_whole = false;    ///< The directory was given, rather than parts one by one.
    bool is_detached = false; ///< `directory` is a detached/. Its parts are active or covered among themselves.
    bool is_snapshot = false; ///< It lies in a FREEZE or BACKUP directory.
    bool is_dropped = false;  ///< It waits in metadata_dropped/, and another table may have its name by now.
    /// Set if the user named .proj directories: the selected places are then those of this projection.
    std::string projection;

    /// Those that are available, in the order of the storage policy.
    std::vector<DataPath> data_paths;

    /// Everything in the `data_paths`, selected or not, and for a whole table also in their detached/. In name order.
    /// A FREEZE copy also has the patch parts and mutations of its live table, which FREEZE leaves out.
    /// Of a whole table the active parts are selected, except patch parts.
    std::vector<FoundPart> parts;
    std::vector<Mutation> mutations; ///< Ascending.
    std::vector<Unknown> unknowns;

    /// In name order.
    [[nodiscard]] std::vector<PartPlace> selected_places() const;
    /// Whether a running server holds the lock on the data root's `status` file.
    [[nodiscard]] bool server_is_running() const;
    [[nodiscard]] bool is_encrypted() const;
    /// Each active part that has a twin of its name on a later disk, and that twin, which counts as covered.
    [[nodiscard]] std::vector<std::pair<const FoundPart*, const FoundPart*>> parts_on_two_disks() const;
};

/// Throws if one of them does not load.
bool have_equal_checksums(const FoundPart& first, const FoundPart& second);

} // namespace parts
