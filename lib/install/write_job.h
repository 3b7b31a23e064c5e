#pragma once

#include "formats/storage/near_directory.h"
#include "lib/install/record.h"
#include "lib/install/staging.h"
#include "lib/install/table_lock.h"
#include "lib/install/write_options.h"
#include "lib/scan/zone_uses.h"

#include <mutex>

namespace parts {

/// All that merge, materialize, salvage and rewrite have in common: they differ only in how they make parts.
///
///     load, vet_run and reserve for each new part, vet_definition   whatever can be refused is, with nothing written
///     begin, then stage and write each part                          under tmp_parts_*
///     publish                                                        into --output with a record, or into the table
class WriteJob {
public:
    /// Refuses a table, a setting or an output directory that rules out any write. In place it locks the table.
    /// `target` is the table that the parts are for, where that is another one. All three outlive the job.
    WriteJob(const TableSnapshot& table, const WriteOptions& options, const TableSnapshot* target = nullptr);

    [[nodiscard]] const TableChanges& changes() const { return changes_; }
    [[nodiscard]] bool is_in_place() const { return options_.output.empty(); }

    /// With the pending changes attached, as far as the options reach.
    [[nodiscard]] std::vector<Part> load(std::span<const PartPlace> places) const;
    /// Refuses the sources of one new part unless they hold the table's rows. Returns notices. Threads may share it.
    [[nodiscard]] std::vector<std::string> vet_run(const Sources& sources, bool applies_ttl = false) const;
    /// Refuses a definition, or a time zone for these uses, that the sources of all new parts do not bear out.
    void vet_definition(const Sources& sources, const ZoneUses& uses);
    /// Counts up to `bytes` for a part made of `sources`, and returns the directory that is to hold it.
    std::string reserve(const Sources& sources, uint64_t bytes);
    [[nodiscard]] const std::map<std::string, uint64_t>& reserved() const { return reserved_; }

    /// Sees that there is room for all that was reserved.
    void begin();
    /// An empty directory for a part that `reserve` placed in `directory`. The sources outlive the job.
    std::string stage(const std::string& directory, const PartName& name, Sources sources, bool are_damaged = false);
    /// A place for scratch files on the file system of `directory`, which goes with the job.
    std::string scratch_in(const std::string& directory);
    /// Makes all the staged parts appear.
    void publish();

    /// Each is kept once.
    void note(const std::vector<std::string>& notices);
    [[nodiscard]] const std::vector<std::string>& notices() const { return notices_; }

private:
    struct StagedNewPart {
        std::string directory; ///< That is to hold it.
        std::string staged;
        PartName name;
        Sources sources;
        bool are_damaged = false;
    };

    Staging& staging_in(const std::string& directory);
    [[nodiscard]] InstallRecord make_record() const;
    void install_in_place(const InstallRecord& record);

    const TableSnapshot& table_;
    const TableSnapshot& target_;
    const WriteOptions& options_;
    NearDirectory near_table_;
    std::optional<NearDirectory> near_staging_;
    std::optional<TableLock> lock_;
    TableChanges changes_;
    std::map<std::string, uint64_t> reserved_;
    std::map<std::string, Staging> stagings_;
    std::vector<StagedNewPart> parts_;
    std::mutex noting_;
    std::vector<std::string> notices_;
};

} // namespace parts
