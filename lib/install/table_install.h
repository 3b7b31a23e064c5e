#pragma once

#include "lib/install/install.h"
#include "lib/install/journal.h"

namespace parts {

/// One record on its way into one table, or out of it again: what the routes share.
struct TableInstall {
    /// All three outlive this object.
    TableInstall(const TableSnapshot& opened, const WrittenParts& written_parts, const InstallOptions& given);

    const TableSnapshot& table;
    const WrittenParts& written;
    const InstallOptions& options;
    InstallDirectory directory;
    std::optional<Journal> journal;

    [[nodiscard]] const InstallRecord& record() const { return written.record; }
    /// The new parts that were asked for.
    [[nodiscard]] std::vector<const NewPart*> wanted_parts() const;
    /// Whether new/ has the part on some disk.
    [[nodiscard]] bool is_waiting(const PartName& part) const;

    /// Verifies each new part and brings it into new/, on the disk that is to hold it. A dry run only verifies, and
    /// sees that there is room.
    void bring_in(const Swap& swap) const;
    /// Sets where each part waits, and which of the table's directories gets it.
    void locate(Swap& swap) const;

    void save_journal(InstallState state);
};

InstalledPart summary_of(const PartSwap& swap);

// The routes. Each adds to `result`, and sets `has_changed` as soon as the table may have.

void install_plain(std::span<TableInstall> installs, TableAccess& access, InstallResult& result, bool& has_changed);
void undo_plain(std::span<TableInstall> installs, TableAccess& access, InstallResult& result, bool& has_changed);
void install_replicated(TableInstall& install, const TableAccess& access, InstallResult& result, bool& has_changed);
void undo_replicated(TableInstall& install, const TableAccess& access, InstallResult& result, bool& has_changed);

} // namespace parts
