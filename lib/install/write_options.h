#pragma once

#include "lib/table/changes/pending.h"

#include <algorithm>

namespace parts {

using Sources = std::vector<const Part*>;

/// What the commands that write parts have in common.
struct WriteOptions {
    std::string output; ///< Empty to write into the table's own directory.
    bool sync = true;
    bool dry_run = false;
    bool checks_space = true;
    bool apply_mutations = false;
    std::vector<std::string> ignored_settings; ///< Unknown settings of the table that do not stop the work.
    std::vector<std::string> dropped_columns;  ///< Those whose values may be lost.
    /// Called often, from any thread. If it throws, the command cleans up and passes the exception on.
    std::function<void(std::string_view part, uint64_t done, uint64_t total)> progress;
    /// Told of each part as soon as it is in its table, so that a run that ends early can say what it has changed.
    std::function<void(const std::string& table, const PartName& part)> on_installed;

    [[nodiscard]] bool drops(const std::string& column) const {
        return std::ranges::count(dropped_columns, column) != 0;
    }
    [[nodiscard]] ChangeScope change_scope() const {
        return apply_mutations ? ChangeScope::mutations : ChangeScope::merge;
    }
};

/// What a part made of these may take on disk while it is written.
uint64_t space_needed(const Sources& sources);

} // namespace parts
