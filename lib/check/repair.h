#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace parts {

/// A file or a directory, and the new name that keeps it out of the server's way.
struct Move {
    std::string from;
    std::string to;
};

enum class RepairAction : uint8_t {
    set_aside,
    replace_file,
    restore_owner, ///< Gives `subject.from` and all below it to the owner of `subject.to`.
    // These write new parts into `stage`, which then take the subject's place.
    salvage,
    materialize,
    rewrite,
};

/// One change to a table's directory while its server is stopped. None deletes anything.
struct Repair {
    RepairAction action = RepairAction::set_aside;
    std::string reason;
    Move subject; ///< With no `to`, it stays where it is.
    /// set_aside: the parts that take over its rows, and so must still be there.
    std::vector<std::string> stand_ins;
    bool only_if_broken = false; ///< set_aside: the operator may have restored the part meanwhile.
    std::string content;         ///< replace_file.

    std::string stage;
    std::vector<std::string>
        projections;        ///< materialize: those to backfill. With none, it mends those that the part has.
    std::string definition; ///< rewrite: the path of the table's own.
    /// Set where the new parts may not keep the subject's block numbers: a number that no part has.
    int64_t fresh_block = 0;
    /// The new parts stay in `stage`, where Keeper, a backup's list or the disk's own format would not take them.
    bool leaves_staged = false;
    /// Healthy parts that hold some of the subject's rows. They serve instead if they have more rows than are salvaged.
    /// Otherwise they are moved too, or a server would delete them as covered.
    std::vector<Move> covered;
    uint64_t covered_rows = 0;
};

} // namespace parts
