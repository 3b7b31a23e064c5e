#pragma once

#include "lib/install/record.h"
#include "lib/table/snapshot.h"

namespace parts {

/// What one install keeps in a table, under `parts_install/<id>/` on each of its disks. A server does not look there.
///
///     .install-<id>.json   the record
///     journal.json         written before the first rename
///     new/<part>           a new part that waits. One that the journal lists and that is not here has been installed.
///     old/<path>           hard links to what the install replaces, by its path below the table's directory
///     back/, gone/         parts on their way into the table again, and out of it
class InstallDirectory {
public:
    /// `table` lists its disks.
    InstallDirectory(const FoundTable& table, std::string id);

    /// On the first disk, which has the record and the journal.
    [[nodiscard]] std::string path() const { return on(tables_.front()); }
    /// On the disk of one of the table's directories.
    [[nodiscard]] std::string on(const std::string& table_directory) const;
    /// The table's directory on whichever disk has `below` in this install. Empty if none has.
    [[nodiscard]] std::string directory_with(const std::string& below) const;
    /// Where a path of the table lies: the table's directory that holds it, and what follows that.
    [[nodiscard]] std::pair<std::string, std::string> split(const std::string& path) const;

    [[nodiscard]] std::optional<Journal> read_journal() const;
    void write_journal(const Journal& journal) const;
    /// Makes the directory, with the record in it.
    void create(const InstallRecord& record) const;

    /// Gives these parts of the table hard links in old/, unless they have them. Refuses one that is not a plain
    /// local directory.
    void keep(std::span<const PartPlace> parts) const;
    /// Moves a part of the table to gone/.
    void take_out(const std::string& directory) const;
    /// On every disk.
    void remove(const std::string& below) const;
    void remove_all() const;
    /// The size of what old/ holds.
    [[nodiscard]] uint64_t kept_bytes() const;

private:
    std::vector<std::string> tables_;
    std::string id_;
};

constexpr std::string_view installs_directory = "parts_install";

/// Whether a path is that of an InstallDirectory.
bool is_left_by_install(const std::string& directory);

/// An install that has left something in a table.
struct PastInstall {
    std::string path;                  ///< For `parts install`.
    std::optional<InstallState> state; ///< Nothing if it never came to change the table.
    std::vector<PartName> replaced;
    uint64_t kept_bytes = 0;    ///< Hard links may share some of them with parts of the table.
    std::optional<Error> fault; ///< Why its journal does not read.
};

/// Empty for a backup or a FREEZE copy.
std::vector<PastInstall> past_installs(const TableSnapshot& table);

} // namespace parts
