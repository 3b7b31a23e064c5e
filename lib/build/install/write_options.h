#pragma once

#include "lib/build/install/install_script.h"
#include "lib/build/part_recipe.h"
#include "lib/table/changes/pending.h"

namespace parts {

/// What the commands that write parts have in common.
struct WriteOptions {
    std::string output; ///< Empty to write into the table's own directory.
    bool sync = true;
    bool dry_run = false;
    bool checks_space = true;
    bool apply_mutations = false;
    std::vector<std::string> ignored_settings; ///< Unknown settings of the table that do not stop the work.
    /// Called often, from any thread. If it throws, the command cleans up and passes the exception on.
    std::function<void(std::string_view part, uint64_t done, uint64_t total)> progress;

    [[nodiscard]] Reach reach() const { return apply_mutations ? Reach::mutations : Reach::merge; }
};

/// The directory that gets a new part of up to `bytes`, made of `sources`. Refuses one in which it would do harm.
/// Without sources, the table, its settings and the options are judged.
std::string output_directory(const TableSnapshot& table, const WriteOptions& options, const Sources& sources = {},
                             uint64_t bytes = 0);

/// What a part made of these may take on disk while it is written.
uint64_t space_needed(const Sources& sources);
/// Throws an output Error unless each file system has room for what its directories are to get. They need not exist.
void require_space(const std::map<std::string, uint64_t>& bytes_by_directory);

/// `parts` are in name order.
std::vector<Sources> by_partition(const std::vector<Part>& parts);

} // namespace parts
